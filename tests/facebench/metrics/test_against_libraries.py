"""Seeded property tests, with ties, against scikit-learn, scipy and the definitions."""

from fractions import Fraction

import numpy as np
import pytest
from scipy import optimize, spatial, special, stats
from sklearn import metrics

from facebench.metrics import classification, distribution, identification, regression
from facebench.metrics.estimate import mean, rate
from facebench.metrics.regression import Ranks
from facebench.metrics.roc import Roc
from facebench.metrics.thresholds import fit_thresholds


@pytest.fixture(params=range(20))
def rng(request):
    return np.random.default_rng(request.param)


def tied(rng, numbers):
    return numbers.round(rng.choice([0, 1, 2, 15]))


def ratings(rng, count):
    true = rng.normal(size=count) * 3
    return tied(rng, true), tied(rng, true * rng.normal() + rng.normal(size=count) * 3)


def classes(rng, count):
    true = rng.integers(6, size=count)
    return true, np.where(rng.random(count) < 0.5, true, rng.integers(8, size=count))


def pairs(rng):
    genuine = np.append(rng.random(rng.integers(2, 300)) < rng.uniform(0.1, 0.9), [True, False])
    return tied(rng, rng.normal(size=len(genuine)) + genuine * rng.uniform(0, 4)), genuine


def on_ranks(correlation):
    return lambda true, predicted: correlation(Ranks.of(true), Ranks.of(predicted))


ESTIMATES = {
    "pc": (ratings, regression.pearson, lambda *both: stats.pearsonr(*both).statistic),
    "spearman": (ratings, on_ranks(regression.spearman), lambda *both: stats.spearmanr(*both).statistic),
    "kendall": (ratings, on_ranks(regression.kendall), lambda *both: stats.kendalltau(*both).statistic),
    "mae": (ratings, regression.mae, metrics.mean_absolute_error),
    "rmse": (ratings, regression.rmse, metrics.root_mean_squared_error),
    "accuracy": (classes, lambda true, predicted: rate(true == predicted), metrics.accuracy_score),
    "macro_f1": (classes, classification.macro_f1, lambda *both: metrics.f1_score(*both, average="macro")),
    "kappa": (
        classes,
        classification.quadratic_kappa,
        lambda *both: metrics.cohen_kappa_score(*both, labels=range(8), weights="quadratic"),
    ),
}


@pytest.mark.parametrize("key", ESTIMATES)
def test_value_is_the_librarys(key, rng):
    draw, ours, theirs = ESTIMATES[key]
    both = draw(rng, rng.integers(8, 300))
    assert ours(*both).value == pytest.approx(theirs(*both), abs=1e-12)


@pytest.mark.parametrize("key", ESTIMATES)
def test_influence_is_what_leaving_a_trial_out_does(key):
    draw, ours, _ = ESTIMATES[key]
    both = draw(np.random.default_rng(1), 2000)
    whole = ours(*both)
    changes = [whole.value - ours(*(np.delete(side, trial) for side in both)).value for trial in range(40)]
    assert changes == pytest.approx(whole.influence[:40], abs=0.02 * whole.influence.std())
    assert whole.influence.sum() == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("factor", [1e-310, 1e-200, 1e200, 1e307])
def test_extreme_magnitudes_give_the_right_values(factor):
    true, predicted = np.array([1.0, 2, 4, 3]), np.array([2.0, 1, 8, 8])
    assert regression.pearson(true, predicted * factor).value == pytest.approx(
        np.corrcoef(true, predicted)[0, 1]
    )
    assert regression.mae(true * factor, predicted * factor).value / factor == pytest.approx(11 / 4)
    assert regression.rmse(true * factor, predicted * factor).value / factor == pytest.approx(43**0.5 / 2)
    assert mean(np.full(100, factor)).value / factor == pytest.approx(1)


def test_predictions_that_differ_in_the_last_bit_correlate_exactly():
    true = np.array([0.0, 1, 1, 0, 1])
    assert regression.pearson(true, np.where(true, np.nextafter(3.3, 4), 3.3)).value == pytest.approx(1)


def test_distribution_measures_are_scipys(rng):
    counts = rng.integers(3, size=(2, 30, 5)) + np.eye(5)[rng.integers(5, size=(2, 30))]
    true, predicted = counts / counts.sum(axis=2, keepdims=True)
    oracles = {
        distribution.kl: lambda t, p: special.rel_entr(t, np.maximum(p, 1e-12)).sum(),
        distribution.chebyshev: spatial.distance.chebyshev,
        distribution.canberra: spatial.distance.canberra,
        distribution.clark: lambda t, p: np.linalg.norm([(x - y) / (x + y) for x, y in np.c_[t, p] if x + y]),
        distribution.cosine: lambda t, p: 1 - spatial.distance.cosine(t, p),
        distribution.intersection: lambda t, p: 1 - spatial.distance.cityblock(t, p) / 2,
    }
    for ours, theirs in oracles.items():
        assert ours(true, predicted) == pytest.approx(list(map(theirs, true, predicted)), abs=1e-12)


def test_ties_count_against_the_probe(rng):
    scores, true = tied(rng, rng.normal(size=(40, 7))), rng.integers(7, size=40)
    expected = stats.rankdata(-scores, "max", axis=1)[np.arange(40), true]
    assert identification.ranks(scores, true).tolist() == expected.tolist()
    assert identification.cmc(expected.astype(int), 7).tolist() == [
        (expected <= k).mean() for k in range(1, 8)
    ]


def test_roc_values_are_scikit_learns(rng):
    scores, genuine = pairs(rng)
    roc = Roc.of(np.sort(scores[genuine]), np.sort(scores[~genuine]))
    far, tar, _ = metrics.roc_curve(genuine, scores, drop_intermediate=False)
    assert roc.auc() == pytest.approx(metrics.roc_auc_score(genuine, scores), abs=1e-12)

    def along(side, place):
        return np.interp(place, np.arange(len(side)), side)

    crossing = optimize.brentq(lambda place: along(far + tar - 1, place), 0, len(far) - 1)
    assert roc.eer() == pytest.approx(along(far, crossing), abs=1e-9)
    for target in (Fraction(1, 100), Fraction(1, 10), Fraction(1, 4)):
        assert roc.tar(target) == tar[far <= float(target)].max()
        cut = np.sort(scores[~genuine])[::-1][int(target * int((~genuine).sum()))]
        assert roc.tar(target) == (scores[genuine] > cut).mean()


def test_nearest_point_is_that_of_the_common_script(rng):
    genuine, impostor = np.sort(rng.normal(size=(2, 1024)) + np.array([[2], [0]]))
    far, tar, _ = metrics.roc_curve(np.arange(2048) < 1024, np.append(genuine, impostor))
    nearest = np.abs(far[::-1] - 0.1).argmin()
    assert Roc.of(genuine, impostor).nearest_tar(Fraction(1, 10)) == tar[::-1][nearest]


def test_threshold_is_the_lower_median_of_the_best_midpoints(rng):
    scores, genuine = pairs(rng)
    scores[rng.random(len(scores)) < 0.1] = -np.inf
    training = rng.random(len(scores)) < 0.8
    distinct = np.unique(scores[training & np.isfinite(scores)])
    candidates = np.array([np.finfo(float).min, *(distinct[1:] + distinct[:-1]) / 2, np.inf])
    right = ((scores[training] >= candidates[:, None]) == genuine[training]).sum(axis=1)
    best = candidates[right == right.max()]
    assert fit_thresholds(scores, genuine, [training]) == [best[(len(best) - 1) // 2]]
