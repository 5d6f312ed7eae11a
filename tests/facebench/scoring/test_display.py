import numpy as np
import pytest

from facebench.exports.summary import Summary
from facebench.scoring.differentials import SLICE_METRICS
from facebench.scoring.display import legend, number
from facebench.scoring.registry import TASKS
from facebench.scoring.result import MetricValue
from tests.facebench.plots import scored

METRICS = {metric.key: metric for task in TASKS.values() for metric in task.metrics} | SLICE_METRICS


@pytest.mark.parametrize(
    ("key", "value", "text"),
    [
        ("mae", 0.2427, "0.2427"),
        ("mae", 0.0000312, "0.0000312"),
        ("mae", 3.12e-9, "3.12e-09"),
        ("mae", 0, "0.0000"),
        ("mae", 2e7, "2.0000e+07"),
        ("kl", 0.004321, "0.00432"),
        ("pc", -0.00003, "-0.00003"),
        ("pc", -1e-17, "0.0000"),
        ("accuracy", 0.0005, "0.05"),
        ("failure_rate", 0.00002, "0.002"),
        ("fmr_at_far_1e-6", 1.3e-6, "0.00013"),
    ],
)
def test_a_small_value_keeps_its_digits(key, value, text):
    assert number(METRICS[key], value) == text


def test_a_value_that_was_rounded_for_disclosure_gains_no_digit():
    assert number(METRICS["mae"], 0.001, 3) == "0.001"


def test_the_terminal_prints_a_small_mae():
    true = np.random.default_rng(0).normal(size=200) / 1000
    result = scored.score(scored.truth_of("regression", true), true + np.resize([2e-5, -4e-5], 200))
    (line,) = (line for line in Summary.of_result(result).text().splitlines() if line.startswith("MAE"))
    assert line.split()[1] == "0.0000300"


def test_the_legend_names_each_direction_and_only_brackets_that_are_there():
    def of(*keys, ci=None):
        return legend([(METRICS[key], MetricValue(0.5, ci=ci)) for key in keys])

    assert of("mae") == "Lower is better."
    assert of("rank_1", "rank_5", ci=(0, 1)) == "Brackets give 95% intervals. Higher is better."
    keys = "accuracy", "eer", "tar_at_far_1e-1", "tar_at_far_1e-2", "mean_genuine_distance"
    assert of(*keys) == "Higher is better for Accuracy and TAR; lower for EER."
