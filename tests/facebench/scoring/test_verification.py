import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from facebench.datasets.truth import Brief, Truth
from facebench.metrics import bootstrap
from facebench.scoring.ranks import rank_intervals
from facebench.scoring.verification import VERIFICATION

score, FAIL = VERIFICATION.score, -np.inf


def truth_of(label, **columns):
    label = np.array(label, bool)
    return Truth(Brief("verification"), pl.DataFrame({"id": np.arange(len(label)), "label": label} | columns))


def values(part, *keys):
    return [part.metrics[key].value for key in keys]


def synthetic(genuines, impostors, *, separation=2.5, seed=0):
    genuine = np.arange(genuines + impostors) < genuines
    return genuine, np.random.default_rng(seed).normal(size=len(genuine)) + separation * genuine


def test_folds_and_slices_are_judged_at_thresholds_from_the_other_folds():
    rng = np.random.default_rng(0)
    genuine, scores = synthetic(400, 500)
    fold, level = rng.integers(1, 6, 900), rng.choice(["2", "10"], 900)
    scores = (scores + (level == "10")).round(1)
    result = score(
        scores, truth_of(genuine, fold=fold, slice_level=pl.Series(level, dtype=pl.Enum(["2", "10"])))
    )

    thresholds = []
    for others in (fold != number for number in range(1, 6)):
        distinct = np.unique(scores[others])
        candidates = (distinct[1:] + distinct[:-1]) / 2
        hits = ((scores[others] >= candidates[:, None]) == genuine[others]).sum(axis=1)
        thresholds.append(np.quantile(candidates[hits == hits.max()], 0.5, method="lower"))
    right = (scores >= np.array(thresholds)[fold - 1]) == genuine
    by_fold = [right[fold == number].mean() for number in range(1, 6)]

    assert result.series["thresholds"]["threshold"] == thresholds
    assert [part.metrics["accuracy"].value for part in result.folds] == by_fold
    assert result.metrics["accuracy"].se == pytest.approx(stats.sem(by_fold))
    expected = [np.mean(by_fold), right[genuine].mean(), right[~genuine].mean()]
    assert values(result, "accuracy", "tar", "trr") == pytest.approx(expected)
    assert [part.value for part in result.slices] == ["2", "10"]
    for part in result.slices:
        rows = level == part.value
        same, different = rows & genuine, rows & ~genuine
        assert part.counts == {"genuine": same.sum(), "impostor": different.sum(), "failures": 0}
        assert values(part, "accuracy", "fmr", "fnmr", "mean_genuine", "auc") == pytest.approx(
            [
                right[rows].mean(),
                1 - right[different].mean(),
                1 - right[same].mean(),
                scores[same].mean(),
                roc_auc_score(genuine[rows], scores[rows]),
            ]
        )


def test_equal_accuracy_ties_exactly_however_errors_fall_among_folds():
    genuine = np.arange(6000) % 2 == 0
    truth, rng = truth_of(genuine, fold=np.arange(6000) // 600), np.random.default_rng(0)
    files = (1.0 * (genuine ^ (rng.permutation(6000) < 384)) for _ in range(8))
    assert {score(scores, truth).metrics["accuracy"].value for scores in files} == {0.936}


def test_close_copies_of_one_method_are_seldom_told_apart():
    # Nearly all that separates such files is where their thresholds happened to fall.
    truth, rng, alarms = (
        truth_of(np.arange(2000) < 1000, fold=np.arange(2000) % 10),
        np.random.default_rng(0),
        0,
    )
    for seed in range(150):
        files = synthetic(1000, 1000, seed=seed)[1] + 0.05 * rng.normal(size=(2, 2000))
        alarms += VERIFICATION.compare(*files, truth).metrics["accuracy"].p < 0.05
    assert alarms <= 10


def test_a_training_list_gives_the_threshold_and_no_value():
    truth = truth_of([1, 0, 1, 1, 0, 0], role=["train"] * 2 + ["test"] * 4)
    result = score(np.array([10, 0, 6, 4, 3, 2.0]), truth)
    assert (result.trials, *values(result, "accuracy", "auc")) == (4, 0.75, 1)
    assert result.series["thresholds"] == {"fold": [None], "threshold": [5], "rule": ["at or above"]}
    assert result.metrics["accuracy"].se is None
    training = np.arange(6) < 2
    assert score(np.array([10, 0.0]), truth.where(training)).trials == 0
    assert VERIFICATION.rankable(truth.where(training)) == []


@pytest.mark.parametrize("columns", [{}, {"fold": [1] * 4}, {"role": ["test"] * 4}])
def test_without_other_pairs_to_fit_on_there_is_no_accuracy(columns):
    truth = truth_of([1, 1, 0, 0], **columns)
    assert "two folds or a training list" in score(np.arange(4.0), truth).metrics["accuracy"].reason
    assert VERIFICATION.rankable(truth) == ["auc", "eer"]


def test_a_failed_pair_is_rejected_even_where_all_are_accepted():
    truth = truth_of([1, 1, 1, 1, 0, 0], role=["train"] * 2 + ["test"] * 4)
    result = score(np.array([1, 2, FAIL, -1e300, FAIL, -1]), truth)
    assert result.series["thresholds"] == {"fold": [None], "threshold": [None], "rule": ["accept all"]}
    assert values(result, "tar", "trr", "failure_rate", "auc", "mean_genuine") == [
        0.5,
        0.5,
        0.5,
        0.375,
        -1e300,
    ]
    assert result.failures == sum(cell is None for cell in result.series["worst"]["score"]) == 2
    assert sum(result.series["scores"]["genuine"]) == sum(result.series["scores"]["impostor"]) == 1


@pytest.mark.parametrize(
    ("impostors", "weak", "default"),
    [(299, None, "auc"), (300, True, "1e-1"), (2999, True, "1e-1"), (3000, False, "1e-2")],
)
def test_a_tar_needs_three_false_accepts_and_is_weak_under_thirty(impostors, weak, default):
    genuine, scores = synthetic(50, impostors)
    metric_value = score(scores, truth_of(genuine)).metrics["tar_at_far_1e-2"]
    rankable = VERIFICATION.rankable(truth_of(genuine))
    assert rankable[0].endswith(default)
    assert ("tar_at_far_1e-2" in rankable) == (weak is not None)
    if weak is None:
        assert metric_value.reason == "It needs 300 impostor pairs; there are 299."
    else:
        assert metric_value.weak == weak


def test_a_slice_with_one_class_has_no_auc():
    kind = pl.Series(["same", "same", None, None] * 2, dtype=pl.Enum(["same"]))
    truth = truth_of([1, 1, 0, 0] * 2, fold=[1] * 4 + [2] * 4, slice_kind=kind)
    [part] = score(np.array([4, 3, 2, 1.0] * 2), truth).slices
    assert values(part, "accuracy", "fnmr", "fmr", "auc") == [1, 0, None, None]
    assert part.metrics["auc"].reason == "There are no impostor pairs."


def test_three_subjects_give_values_without_intervals():
    truth = truth_of([1, 1, 1, 0, 0, 0], subject_a=list("abcabc"), subject_b=list("abcbca"))
    scores = np.array([6, 5, 2, 3, 1, 0.0])
    assert score(scores, truth).metrics["auc"].to_json() == {"value": 8 / 9}
    difference = VERIFICATION.compare(scores, -scores, truth).metrics["auc"]
    assert (difference.p, difference.reason) == (None, "There are too few subjects for a test.")


def test_auc_of_independent_pairs_has_delongs_variance():
    genuine, scores = synthetic(400, 600, separation=1)
    scores = scores.round(1)
    wins = (np.sign(scores[genuine, None] - scores[~genuine]) + 1) / 2
    error = np.hypot(stats.sem(wins.mean(axis=0)), stats.sem(wins.mean(axis=1)))
    low, high = stats.logistic.ppf(score(scores, truth_of(genuine)).metrics["auc"].ci)
    assert (high - low) / 2 == pytest.approx(1.962 * error / (wins.mean() * (1 - wins.mean())), rel=0.002)


def test_perfect_scores_keep_intervals():
    genuine, scores = synthetic(300, 300, separation=100)
    result = score(scores, truth_of(genuine, fold=np.arange(600) % 3))
    for key in ("accuracy", "auc", "eer", "tar_at_far_1e-2", "fmr"):
        assert 0.003 < np.ptp(result.metrics[key].ci) < 0.02


@pytest.mark.parametrize(
    ("transform", "on_grid"), [(lambda d: -d, 1), (lambda d: 1 - d / 2, 1), (lambda d: -50 * d, 0.5)]
)
def test_the_common_grid_fails_on_another_scale(transform, on_grid):
    truth = truth_of([1, 0] * 4, fold=[1] * 4 + [2] * 4)
    series = score(transform(np.array([0.505, 1.5] * 4)), truth).series["conventions"]
    assert (series["ours"][0], series["theirs"][0]) == (1, on_grid)


def test_worst_trials_are_the_lowest_genuine_and_the_highest_impostor_pairs():
    genuine, scores = synthetic(100, 100)
    images = {f"image_{side}": [f"{side}{row}" for row in range(200)] for side in "ab"}
    worst = score(scores, truth_of(genuine, **images)).series["worst"]
    rows = [*np.argsort(scores[:100])[:10], *100 + np.argsort(-scores[100:])[:10]]
    assert worst["id"] == list(map(str, rows))
    assert worst["image_b"] == [f"b{row}" for row in rows]
    assert worst["genuine"] == [True] * 10 + [False] * 10


@pytest.mark.parametrize("subjects", [False, True])
def test_a_long_list_has_exact_values_and_nearly_the_full_intervals(subjects, monkeypatch):
    genuine, scores = synthetic(2000, 270_000, separation=3)
    rng = np.random.default_rng(1)
    a, step = rng.integers(1, 400, (2, len(scores)))
    named = {"subject_a": a, "subject_b": np.where(genuine, a, (a + step) % 400)} if subjects else {}
    truth, order = truth_of(genuine, **named), rng.permutation(len(scores))
    thinned, shuffled = score(scores, truth), score(scores[order], replace(truth, table=truth.table[order]))
    assert len(json.dumps(thinned.to_json())) < 20_000

    worse = scores - 0.1 * genuine + 0.1 * rng.normal(size=len(scores))
    for key in ("auc", "tar_at_far_1e-3"):
        sampling_errors = [VERIFICATION.assess(each, truth).sampling_error(key) for each in (scores, worse)]
        gap = VERIFICATION.compare(scores, worse, truth).metrics[key]
        reach = np.ptp(gap.ci) / 2
        for share, level in ((0.9, True), (1.1, False)):
            assert (
                rank_intervals([share * reach, 0], sampling_errors, higher_is_better=True)[
                    1
                ].level_with_leader
                == level
            )

    monkeypatch.setattr(bootstrap, "_OTHERS", len(scores))
    full = score(scores, truth)
    for key in VERIFICATION.rankable(truth):
        assert thinned.metrics[key].value == full.metrics[key].value
        assert thinned.metrics[key].ci == pytest.approx(shuffled.metrics[key].ci, rel=1e-12)
        assert 0.9 < np.ptp(thinned.metrics[key].ci) / np.ptp(full.metrics[key].ci) < 1.15


def test_eer_and_tar_of_independent_pairs_have_the_binormal_variances():
    genuine, scores = synthetic(30_000, 30_000, separation=2)
    result = score(scores, truth_of(genuine))
    threshold, eer = stats.norm.isf(0.1), stats.norm.sf(1)
    tar, slope = stats.norm.sf(threshold - 2), stats.norm.pdf(threshold - 2) / stats.norm.pdf(threshold)
    for key, variance in (
        ("eer", eer * (1 - eer) / 2),
        ("tar_at_far_1e-1", tar * (1 - tar) + slope**2 * 0.09),
    ):
        assert np.ptp(result[key].ci) / 2 == pytest.approx(1.96 * np.sqrt(variance / 30_000), rel=0.08)


def test_one_impostor_that_tips_a_tie_over_the_threshold_tells_no_files_apart():
    genuine = np.arange(4000) < 1000
    first = np.concatenate([np.repeat([2.0, 1, 0], [800, 150, 50]), np.repeat([1.0, 0], [30, 2970])])
    second = np.where(np.arange(4000) == 3999, 1, first)
    difference = VERIFICATION.compare(first, second, truth_of(genuine))["tar_at_far_1e-2"]
    assert difference.difference == pytest.approx(0.15)
    assert difference.p > 0.05
    assert score(second, truth_of(genuine))["tar_at_far_1e-2"].ci[1] > 0.95
