import json

import numpy as np
import polars as pl
import pytest
from scipy import stats

import facebench
from facebench.datasets.truth import Brief, Truth
from facebench.metrics.differentials import Groups, gini
from facebench.metrics.estimate import mean
from facebench.metrics.inference import quantile
from facebench.metrics.sampling_error import Clusters
from facebench.scoring.registry import TASKS
from facebench.scoring.result import Result

pytestmark = pytest.mark.filterwarnings("error")


def score(task, answers, label, group, *, intervals=True, **columns):
    group = pl.Series(group).cast(pl.String)
    columns |= {"label": label, "slice_group": group.cast(pl.Enum(group.unique().sort()))}
    truth = Truth(Brief(task, classes=("a", "b")), pl.DataFrame(columns).with_row_index("id"))
    return TASKS[task].score(answers, truth, intervals=intervals)


def rounded(metrics, *keys):
    return [round(metrics[key].value, 6) for key in keys]


def test_real_models_on_rfw(data):
    rfw = facebench.load("table", data / "rfw/truth.csv", task="verification")
    result = rfw.score(data / "rfw/balanced34.csv")
    assert {
        part.value: rounded(part.metrics, "accuracy", "fmr_at_far_1e-2", "fnmr_at_far_1e-2")
        for part in result.slices
    } == {
        "African": [0.924, 0.024667, 0.16],
        "Asian": [0.927, 0.006, 0.224333],
        "Caucasian": [0.952667, 0.002333, 0.172],
        "Indian": [0.934333, 0.007, 0.139],
    }
    keys = ("accuracy_mean", "accuracy_deviation", "ser", "garbe_at_far_1e-2", "fmr_ratio_at_far_1e-2")
    race = result.differentials_by("race")
    assert rounded(race, *keys) == [0.9345, 0.012865, 1.605634, 0.347571, round(74 / 7, 6)]
    assert 1 < race["fmr_ratio_at_far_1e-2"].ci[0] < 74 / 7 < race["fmr_ratio_at_far_1e-2"].ci[1]
    assert race["garbe_at_far_1e-3"].weak
    assert result.scalars()["ser/race"] == race["ser"].value
    other = rfw.score(data / "rfw/global34.csv").differentials_by("race")
    assert rounded(other, *keys) == [0.941333, 0.012765, 1.629344, 0.291890, 25]


def test_a_published_garbe():
    fmrs, fnmrs = np.array([[254, 91, 51, 190], [197, 349, 238, 192]]) / 3000
    assert (gini(fmrs) + gini(fnmrs)) / 2 == pytest.approx(0.288797, abs=5e-7)


@pytest.mark.parametrize("impostors", [3000, 140_000])
def test_without_folds_groups_are_judged_at_the_whole_lists_threshold(impostors):
    rng = np.random.default_rng(0)
    genuine, group = np.arange(600 + impostors) < 600, rng.integers(2, size=600 + impostors)
    scores = (rng.normal(size=len(group)) + 2.5 * genuine + 0.5 * group).round(2)
    scores[:5] = -np.inf
    result = score("verification", scores, genuine, group)
    accepted = scores > np.sort(scores[~genuine])[-1 - impostors // 100]
    counts = []
    for number, part in enumerate(result.slices):
        false, true = (accepted[(group == number) & (genuine == kind)] for kind in (False, True))
        fmr, fnmr = part.metrics["fmr_at_far_1e-2"], part.metrics["fnmr_at_far_1e-2"]
        assert (fmr.value, fnmr.value) == (false.mean(), (~true).mean())
        expected = stats.binomtest(int(false.sum()), len(false)).proportion_ci(method="wilson")
        assert fmr.ci == pytest.approx(tuple(expected), rel=0.01)
        counts.append((false.sum(), len(false)))
    (a, n), (b, m) = counts
    reach = 1.96 * np.sqrt(1 / a - 1 / n + 1 / b - 1 / m)
    found = result.differentials_by("group")
    expected = (b / m / (a / n) * np.exp([-reach, reach])).clip(1)
    assert found["fmr_ratio_at_far_1e-2"].ci == pytest.approx(expected, rel=0.01)
    assert "ser" not in found
    assert Result.from_json(json.loads(json.dumps(result.to_json()))) == result


def test_a_group_without_errors_or_without_impostors_gives_a_reason():
    genuine, group = np.arange(400) % 2 == 0, np.arange(400) // 200
    found = score("verification", 1.0 * genuine, genuine, group, fold=np.arange(400) % 3).differentials_by(
        "group"
    )
    assert found["ser"].reason == "0 has no such error, so there is no ratio."
    assert found["garbe_at_far_1e-1"].reason == "It needs a false match and a false non-match."
    assert found["accuracy_deviation"].value == 0 < found["accuracy_deviation"].ci[1]
    found = score("verification", np.arange(400.0), genuine, genuine).differentials_by("group")
    assert found["fmr_ratio_at_far_1e-1"].reason == "true: There are no impostor pairs."


def test_ratings_give_each_groups_signed_error_and_the_largest_gaps():
    rng = np.random.default_rng(0)
    group, true = np.arange(900) % 3, rng.normal(size=900)
    errors = 0.2 * rng.normal(size=900) + np.array([-0.1, 0, 0.1])[group]
    result = score("regression", true + errors, true, group)
    means, maes = ([each[group == number].mean() for number in range(3)] for each in (errors, abs(errors)))
    assert [part.metrics["mean_error"].value for part in result.slices] == pytest.approx(means)
    found = result.differentials_by("group")
    assert [found[key].value for key in found] == pytest.approx([np.ptp(maes), np.ptp(means)])
    assert 0.1 < found["mean_error_gap"].ci[0] < 0.2 < found["mean_error_gap"].ci[1]


@pytest.mark.parametrize(("groups", "given"), [(1, False), (2, True), (20, True), (21, False)])
@pytest.mark.parametrize("intervals", [True, False])
def test_classes_of_two_to_twenty_groups_have_differentials(groups, given, intervals):
    group, wrong = np.arange(100 * groups) // 100, np.arange(100 * groups) % 100 < 10
    result = score("classification", 1 * wrong, ["a"] * len(group), group, intervals=intervals)
    assert bool(result.differentials) == given
    if given:
        found = result.differentials_by("group")
        assert rounded(found, "accuracy_mean", "accuracy_deviation", "ser") == [0.9, 0, 1]
        assert found["ser"].ci[0] == 1 < found["ser"].ci[1] if intervals else found["ser"].ci is None


def test_groups_of_the_same_subjects_are_paired():
    rng = np.random.default_rng(0)
    numbers = 5 * rng.normal(size=30) + rng.normal(size=(2, 30)) + [[0], [3]]
    errors = [
        Clusters(np.arange(120) + 120 * group, [np.arange(120) % 30]).sampling_error(
            mean(np.tile(numbers[group], 4)).influence
        )
        for group in range(2)
    ]
    low, high = Groups(numbers.mean(axis=1), errors, rates=False).gap_interval()
    assert (high - low) / 2 == pytest.approx(
        stats.t.ppf(0.975, 29) * (errors[0] - errors[1]).standard_error()
    )
    assert (
        high - low < 2 * stats.t.ppf(0.975, 29) * np.hypot(*(each.standard_error() for each in errors)) / 1.5
    )


@pytest.mark.parametrize("alpha", [0.05, 0.05 / 190])
def test_the_series_gives_students_quantile(alpha):
    assert quantile(100, alpha) == pytest.approx(stats.t.isf(alpha / 2, 100), rel=1e-7)
    for degrees in np.arange(1, 100, 0.5):
        assert quantile(degrees, alpha) == pytest.approx(stats.t.isf(alpha / 2, degrees), abs=1e-6)
