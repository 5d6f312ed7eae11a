"""What must hold for every task that has one answer for each trial."""

import gc
import json
import subprocess
import sys
import weakref
from dataclasses import asdict, replace

import numpy as np
import polars as pl
import pytest

from facebench.datasets.truth import Brief, Truth
from facebench.metrics.inference import holm
from facebench.scoring.ranks import RankInterval, rank_intervals
from facebench.scoring.registry import TASKS
from facebench.scoring.result import Result

pytestmark = [pytest.mark.filterwarnings("error"), pytest.mark.slow]
CLASSES = tuple("abcdefg")
PARTS = pl.Enum(["z", "unused", "m", "a"])


def synthetic(name, count=700, *, subjects=30, seed=0):
    """A truth, and a function from a level of noise to answers with ties."""
    rng = np.random.default_rng(seed)
    own = rng.integers(len(CLASSES), size=count)
    subject = rng.integers(subjects or 2, size=count)
    named = {"subject": subject}
    marks = np.eye(len(CLASSES))[own]

    def scores(noise):
        return (marks + noise * rng.normal(size=marks.shape)).round(1)

    def shares(noise):
        weights = scores(noise).clip(0) + np.eye(len(CLASSES))[0]
        return weights / weights.sum(axis=1, keepdims=True)

    label, answers = {
        "regression": (own * 1.0, lambda noise: own + 3 * scores(noise)[:, 0]),
        "classification": (np.array(CLASSES)[own], lambda noise: scores(noise).argmax(axis=1)),
        "distribution": (shares(0.1), shares),
        "verification": (own < 3, lambda noise: scores(noise / 2)[:, :3].sum(axis=1)),
        "identification": (np.array(CLASSES)[own], scores),
    }[name]
    if name == "verification":
        named = {
            "subject_a": subject,
            "subject_b": np.where(label, subject, (subject + own) % (subjects or 2)),
        }
    columns = {
        "id": [f"t{row}" for row in range(count)],
        "label": label,
        "fold": rng.integers(1, 4, count),
        "slice_part": pl.Series([("z", "m", "a", None)[row % 4] for row in range(count)], dtype=PARTS),
    }
    brief = Brief(name, classes=CLASSES, ordered=True)
    return Truth(brief, pl.DataFrame(columns | (named if subjects else {}))), answers


@pytest.fixture(params=[name for name, task in TASKS.items() if not task.pairs_all_rows])
def task(request):
    return TASKS[request.param]


def check_sound(task, values, other, truth):
    result = task.score(values, truth)
    assert Result.from_json(json.loads(json.dumps(result.to_json(), allow_nan=False))) == result
    # Only an identification with strangers has a TPIR, and only distances have a mean distance.
    optional = ("tpir", "distance") if result.trials else ()
    keys = [metric.key for metric in task.metrics if not any(word in metric.key for word in optional)]
    assert list(result.metrics) == keys
    for part in (result, *result.folds, *result.slices):
        for metric_value in part.metrics.values():
            assert (metric_value.value is None) == bool(metric_value.reason)
            assert metric_value.ci is None or metric_value.ci[0] <= metric_value.value <= metric_value.ci[1]
    for series in result.series.values():
        assert len({len(column) for column in series.values()}) == 1
    comparison = task.compare(values, other, truth)
    json.dumps(asdict(comparison), allow_nan=False)
    for difference in comparison.metrics.values():
        assert difference.reason or 0 <= difference.p <= 1
    for key in task.rankable(truth):
        sampling_errors = [task.assess(each, truth).sampling_error(key) for each in (values, other)]
        assert np.isfinite(np.concatenate(sampling_errors)).all()
        assert rank_intervals([1, 0], sampling_errors, higher_is_better=True)[0].low == 1
    return result


def test_headline_values_and_slices_have_intervals(task):
    truth, answers = synthetic(task.name)
    result = check_sound(task, answers(0.5), answers(0.6), truth)
    assert [(part.by, part.value, part.trials) for part in result.slices] == [("part", v, 175) for v in "zma"]
    assert [fold.fold for fold in result.folds] == [1, 2, 3]
    for key in task.rankable(truth):
        for part in (result, *result.slices):
            if key in part.metrics:
                low, high = part.metrics[key].ci
                assert low < high


@pytest.mark.parametrize("subjects", [30, None])
def test_row_order_changes_nothing(task, subjects):
    truth, answers = synthetic(task.name, subjects=subjects)
    values, order = answers(0.5), np.random.default_rng(1).permutation(len(truth.table))
    first, second = (
        task.score(values, truth),
        task.score(values[order], replace(truth, table=truth.table[order])),
    )
    assert first.series == second.series
    for ours, theirs in zip(*([each, *each.folds, *each.slices] for each in (first, second)), strict=True):
        for key, metric_value in ours.metrics.items():
            assert replace(metric_value, ci=None) == replace(theirs.metrics[key], ci=None)
            assert (metric_value.ci or ()) == pytest.approx(theirs.metrics[key].ci or (), rel=1e-12)


@pytest.mark.parametrize("count", [0, 1, 2, 3, 5, 9, 40])
@pytest.mark.parametrize("subjects", [None, 1, 3, 4])
def test_tiny_truths_give_values_or_reasons(task, count, subjects):
    truth, answers = synthetic(task.name, 40, subjects=subjects, seed=count)
    rows = np.arange(40) < count
    result = check_sound(task, answers(0.5)[rows], answers(0)[rows], truth.where(rows))
    assert result.trials == count


def test_one_label_and_one_fold_give_values_or_reasons(task):
    truth, answers = synthetic(task.name)
    for column in ("label", "fold"):
        rows = (truth.table[column] == truth.table[column].head(1)).to_numpy()
        result = check_sound(task, answers(0.5)[rows], answers(0)[rows], truth.where(rows))
        assert all(result.metrics[key].value is not None for key in task.rankable(truth.where(rows)))


@pytest.mark.parametrize("name", ["regression", "verification", "identification"])
@pytest.mark.parametrize(
    "extremes", [[0.1], [1e308], [-1.7e308, 1.7e308], [0, 5e-324], [1, 2, 3, 1e308], [np.finfo(float).min, 0]]
)
def test_extreme_values_give_values_or_reasons(name, extremes):
    truth, answers = synthetic(name, 100)
    values = np.random.default_rng(0).choice(np.array(extremes, float), answers(0).shape)
    check_sound(TASKS[name], values, -values, truth)


@pytest.mark.parametrize("name", ["verification", "identification"])
def test_a_file_of_failures_is_scored(name):
    truth, answers = synthetic(name)
    assert check_sound(TASKS[name], np.full_like(answers(0), -np.inf), answers(1), truth).failures == 700


def test_a_file_does_not_differ_from_itself(task):
    truth, answers = synthetic(task.name)
    values = answers(0.5)
    comparison = task.compare(values, values.copy(), truth)
    for part in (comparison, *comparison.slices):
        known = [each for each in part.metrics.values() if not each.reason]
        assert {(each.difference, each.ci, each.p) for each in known} == {(0, (0, 0), 1)}


@pytest.mark.parametrize("subjects", [30, None])
def test_board_and_comparison_agree_on_every_rankable_metric(task, subjects):
    truth, answers = synthetic(task.name, subjects=subjects)
    files = [answers(noise) for noise in (0.3, 0.31, 0.35, 0.7, 2)]
    results = [task.score(values, truth) for values in files]
    comparisons = [[task.compare(a, b, truth).metrics for b in files] for a in files]
    for key in task.rankable(truth):
        higher = task.metric(key).higher_is_better
        points = np.array([result.metrics[key].value for result in results])
        order = np.argsort(-points if higher else points)
        p = np.array([[each[key].p for each in row] for row in comparisons])[order][:, order]
        assert comparisons[0][4][key].difference == pytest.approx(points[0] - points[4])
        sampling_errors = [task.assess(files[row], truth).sampling_error(key) for row in order]
        p = np.array([np.insert(holm(np.delete(p[row], row)), row, 1) for row in range(5)])
        assert rank_intervals(points[order], sampling_errors, higher_is_better=higher) == [
            RankInterval(1 + sum(p[row, :row] < 0.05), 5 - sum(p[row, row:] < 0.05), p[row, 0] >= 0.05)
            for row in range(5)
        ]
    assert comparisons[0][4][task.rankable(truth)[0]].p < 0.001


def test_scoring_does_not_keep_a_truth_alive(task):
    truth, answers = synthetic(task.name)
    task.score(answers(0.5), truth)
    alive = weakref.ref(truth)
    del truth
    gc.collect()
    assert alive() is None


def test_scoring_imports_no_slow_library():
    script = """
import sys, numpy, polars
from facebench.datasets.truth import Brief, Truth
from facebench.scoring.registry import TASKS
for task, label in (("verification", numpy.arange(99) < 40), ("regression", numpy.arange(99.0))):
    truth = Truth(Brief(task), polars.DataFrame({"id": range(99), "label": label, "fold": [1, 2, 3] * 33}))
    TASKS[task].score(numpy.sin(range(99)), truth)
print(sorted({"scipy.stats", "sklearn", "django", "matplotlib"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
