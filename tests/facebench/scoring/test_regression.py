import numpy as np
import polars as pl
import pytest
from scipy import stats

from facebench.datasets.truth import Brief, Truth
from facebench.scoring.regression import REGRESSION

RNG = np.random.default_rng(0)
TRUE = RNG.uniform(1, 5, 300)
PREDICTED = TRUE + RNG.normal(size=300)
FOLD = np.repeat([1, 2, 3], [50, 100, 150])
PART = np.array(list("xy") * 150)
COLUMNS = {
    "id": range(300),
    "label": TRUE,
    "fold": FOLD,
    "slice_part": pl.Series(PART, dtype=pl.Enum(["x", "y"])),
}
TRUTH = Truth(Brief("regression"), pl.DataFrame(COLUMNS))


def pc(rows):
    return stats.pearsonr(TRUE[rows], PREDICTED[rows]).statistic


def test_headline_is_the_plain_mean_of_folds_and_slices_pool():
    result, by_fold = REGRESSION.score(PREDICTED, TRUTH), [pc(number == FOLD) for number in (1, 2, 3)]
    assert [fold.metrics["pc"].value for fold in result.folds] == pytest.approx(by_fold)
    assert result.metrics["pc"].value == pytest.approx(np.mean(by_fold))
    assert result.metrics["pc"].se == pytest.approx(stats.sem(by_fold))
    assert [part.metrics["pc"].value for part in result.slices] == pytest.approx(
        [pc(x == PART) for x in "xy"]
    )
    assert result.complete


def test_constant_predictions_in_a_fold_leave_no_correlation():
    result = REGRESSION.score(np.where(FOLD == 2, 0.1, PREDICTED), TRUTH)
    assert result.metrics["pc"].reason == "Fold 2: The predictions are constant, so they have no correlation."
    assert [key for key, metric_value in result.metrics.items() if metric_value.value] == ["mae", "rmse"]


def test_constant_labels_in_a_fold_rank_by_error():
    assert REGRESSION.rankable(TRUTH)[0] == "pc"
    assert REGRESSION.rankable(TRUTH.where(np.arange(300) <= 50)) == ["mae", "rmse"]


def test_left_out_folds_are_not_scored_or_compared():
    partial = np.where(FOLD == 2, PREDICTED, np.nan)
    result = REGRESSION.score(partial, TRUTH)
    assert (result.complete, result.trials, [fold.fold for fold in result.folds]) == (False, 100, [2])
    assert result.metrics["pc"].value == pytest.approx(pc(FOLD == 2))
    assert REGRESSION.compare(PREDICTED, partial, TRUTH).metrics["pc"].p == 1
    assert REGRESSION.compare(np.where(FOLD == 1, PREDICTED, np.nan), partial, TRUTH).metrics["pc"].reason


def test_huge_predictions_have_their_right_error():
    result = REGRESSION.score(np.full(300, 1e308), TRUTH)
    assert [result.metrics[key].value for key in ("mae", "rmse")] == pytest.approx([1e308, 1e308])


def test_rounding_alone_is_no_difference():
    difference = REGRESSION.compare(PREDICTED, PREDICTED * 0.7 + 0.3, TRUTH).metrics["pc"]
    assert (difference.difference, difference.p) == (0, 1)


def test_slices_get_paired_t_tests_with_holms_correction():
    other = PREDICTED + np.where(PART == "x", 0.5, 0.01)
    tests = [stats.ttest_rel(*(np.abs(each - TRUE)[x == PART] for each in (PREDICTED, other))) for x in "xy"]
    first, second = (part.metrics["mae"] for part in REGRESSION.compare(PREDICTED, other, TRUTH).slices)
    assert first.ci == pytest.approx(tuple(tests[0].confidence_interval()))
    assert [first.p, second.p] == pytest.approx([2 * tests[0].pvalue, tests[1].pvalue])


def test_series_bin_every_trial():
    series = REGRESSION.score(PREDICTED, TRUTH).series
    cells = np.histogram2d(TRUE, PREDICTED, 20)[0]
    assert series["ratings"]["trials"] == cells[cells > 0].tolist()
    assert series["residuals"]["trials"] == np.histogram(PREDICTED - TRUE, 40)[0].tolist()
    assert series["worst"]["id"] == list(map(str, np.argsort(-np.abs(PREDICTED - TRUE))[:10]))
