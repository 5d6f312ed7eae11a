from fractions import Fraction

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

from facebench.metrics import bootstrap, hashing
from facebench.metrics.roc import Roc
from facebench.metrics.thresholds import fit_thresholds


def roc_of(genuine, impostor):
    return Roc.of(np.sort(genuine), np.sort(impostor))


@pytest.mark.parametrize(
    ("genuine", "impostor", "auc", "eer"),
    [
        ([0.9, 0.8, 0.4], [0.7, 0.3, 0.2, 0.1], 11 / 12, 0.25),
        ([0.9, 0.7, 0.5, 0.5], [0.5, 0.3, 0.2], 11 / 12, 0.2),
        ([0.5, 0.5, 0.5], [0.5, 0.5, 0.5], 0.5, 0.5),
        ([1, 1, 1, 0], [1, 0, 0, 0], 0.75, 0.25),
        ([1], [0], 1, 0),
        ([0], [1], 0, 1),
    ],
)
def test_small_tables(genuine, impostor, auc, eer):
    roc = roc_of(genuine, impostor)
    assert (roc.auc(), roc.eer()) == (auc, eer)


def test_tar_never_exceeds_its_far():
    roc = roc_of([0.9, 0.7, 0.6, 0.2], [0.8, 0.5, 0.3, 0.1])
    assert (roc.tar(Fraction(1, 5)), roc.tar(Fraction(1, 4))) == (0.25, 0.75)
    assert roc.nearest_tar(Fraction(1, 5)) == 0.75


@pytest.mark.parametrize("low", [1.0, np.nextafter(1, 2), 0.0, 1e308, np.finfo(float).min])
def test_threshold_separates_neighbouring_floats(low):
    scores, genuine = np.array([low, np.nextafter(low, np.inf)]), np.array([False, True])
    [threshold] = fit_thresholds(scores, genuine, [np.ones(2, bool)])
    assert (scores >= threshold).tolist() == [False, True]


def test_outline_follows_the_curve_down_to_the_lowest_far():
    rng = np.random.default_rng(0)
    roc = roc_of(rng.normal(3, size=5000), rng.normal(size=200_000))
    far, tar = roc.outline(120)
    assert len(far) <= 242
    assert (far[0], tar[0], far[-1], tar[-1]) == (0, 0, 1, 1)
    for digits in range(1, 5):
        drawn = np.interp(10**-digits, far, tar)
        assert norm.ppf(drawn) == pytest.approx(norm.ppf(roc.tar(Fraction(1, 10**digits))), abs=0.05)


def test_a_draw_weighs_an_impostor_pair_by_both_subjects():
    rng = np.random.default_rng(0)
    scores, genuine = rng.normal(size=300).round(1), np.arange(300) < 100
    a, b = rng.integers(20, size=(2, 300))
    weights = bootstrap.draw_weights(7)
    sides = bootstrap.Side(scores[:100], [a[:100]]), bootstrap.Side(scores[100:], [a[100:], b[100:]])
    [curves] = bootstrap.resampled(*sides, weights)
    for draw in range(5):
        weight = weights[draw].astype(float)
        expected = roc_auc_score(genuine, scores, sample_weight=weight[a] * np.where(genuine, 1, weight[b]))
        roc = Roc(curves.false[draw], curves.true[draw])
        assert roc.auc() == pytest.approx(expected)
        assert curves.eer()[draw] == roc.eer()
        assert curves.tar(Fraction(1, 10))[draw] == roc.tar(Fraction(1, 10))


def test_thinned_impostors_stand_for_all_at_every_far():
    scores, genuine = np.random.default_rng(0).normal(size=1_100_000), np.arange(1_100_000) < 1000
    ascending = np.sort(scores[~genuine])
    places, counts = bootstrap.thin(scores, genuine, hashing.levels(np.arange(len(scores))), ascending)
    assert len(places) < 60_000
    assert counts[genuine[places]].tolist() == [1] * 1000
    for rank in (10, 4000, 50_000, len(ascending)):
        above = ~genuine[places] & (scores[places] >= ascending[-rank])
        assert counts[above].sum() == pytest.approx(rank, rel=0.04 if rank > 4000 else 0)
