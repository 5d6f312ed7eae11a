import statistics

import numpy as np
import polars as pl
import pytest

import facebench
from facebench.scoring.registry import TASKS

KEY = "mean_minus_deviation_by_site"
TASK = TASKS["classification"].ranking_by(KEY)


def truth_of(folder, sites, **columns):
    rows = np.arange(len(sites))
    table = {"id": [f"t{row}" for row in rows], "label": np.array(["a", "b"])[rows % 2], "slice_site": sites}
    pl.DataFrame(table | columns).write_csv(folder / "truth.csv")
    return facebench.load("table", folder / "truth.csv", task="classification").spec.truth


def answers(right):
    return np.arange(len(right)) % 2 ^ ~right


def test_value_is_the_differentials_mean_minus_their_deviation(tmp_path):
    truth = truth_of(tmp_path, ["x"] * 100 + ["y"] * 50 + ["z"] * 50)
    uneven, even = answers(np.arange(200) < 170), answers(np.arange(200) % 10 > 0)
    result = TASK.score(uneven, truth)
    between = result.differentials_by("site")
    expected = 0.8 - statistics.stdev([1, 1, 0.4])
    assert result[KEY].value == pytest.approx(expected)
    assert between["accuracy_mean"].value - between["accuracy_deviation"].value == pytest.approx(expected)
    difference = TASK.compare(even, uneven, truth).metrics[KEY]
    assert (difference.difference, difference.p < 0.001) == (pytest.approx(0.9 - expected), True)


def test_only_a_slicing_with_each_of_its_few_groups_on_both_sides_can_rank(tmp_path):
    rows = np.arange(120)
    others = {
        "slice_many": [f"m{row % 30}" for row in rows],
        "slice_one_sided": np.where(rows < 10, "p", "q"),
        "split": np.where(rows < 60, "public", "private"),
    }
    truth = truth_of(tmp_path, np.array(["x", "y", "z"])[rows % 3], **others)
    assert TASK.primaries(truth) == ["accuracy", "macro_f1", KEY]


@pytest.mark.slow
@pytest.mark.parametrize("accuracies", [(0.9, 0.9, 0.9, 0.9), (0.97, 0.93, 0.9, 0.8), (0.95, 0.85)])
def test_interval_holds_the_true_value(tmp_path, accuracies):
    truth = truth_of(tmp_path, np.repeat(list("wxyz"[: len(accuracies)]), 500))
    true, random = statistics.mean(accuracies) - statistics.stdev(accuracies), np.random.default_rng(0)
    chances = np.repeat(accuracies, 500)
    intervals = [
        TASK.score(answers(random.random(len(chances)) < chances), truth)[KEY].ci for _ in range(300)
    ]
    held = np.mean([low <= true <= high for low, high in intervals])
    assert 0.92 <= held < 1
