"""A short, seeded form of the simulation. The bounds allow for chance in so few runs."""

import numpy as np
import pytest

from tests.simulation import settings, vectors
from tests.simulation.coverage import called_different, shares, whole_ranges

pytestmark = pytest.mark.slow


def sparse(rng, **options):
    """Like LFW's list, where few pairs share a subject."""
    return settings.pairs(rng, settings.in_folds(settings.drawn_pairs(rng, 2000, 1000, 2000)), **options)


@pytest.mark.parametrize(
    ("setting", "runs", "low", "high"),
    [
        (lambda rng: settings.ratings(rng, images=1000), 200, 0.91, 0.98),
        (sparse, 250, 0.91, 0.98),
        (lambda rng: sparse(rng, step=0.25), 150, 0.91, 0.995),
        (lambda rng: settings.templates(rng, subjects=60, probes=4), 150, 0.91, 0.98),
        (settings.eleven, 80, 0.88, 1),
        (settings.probes, 600, 0.915, 0.97),
        (vectors.all_pairs, 100, 0.91, 0.995),
        (vectors.open_set, 100, 0.91, 0.995),
    ],
    ids=["ratings", "sparse", "ties", "templates", "eleven", "probes", "all_pairs", "open_set"],
)
def test_intervals_hold_and_equal_methods_are_seldom_told_apart(setting, runs, low, high):
    measured = shares(setting(np.random.default_rng(0)), runs)
    supported = {key: share for key, share in measured.items() if not share["weak"]}
    assert supported
    for key, share in supported.items():
        assert low <= share["interval"] <= high, key
        assert share["test"] <= 0.1, key


def test_rows_of_equal_methods_keep_the_whole_range():
    assert whole_ranges(sparse(np.random.default_rng(0), methods=40), 5, "accuracy") >= 0.93


@pytest.mark.parametrize("name", ["four", "ratings"])
def test_equal_groups_are_seldom_called_different(name):
    called = called_different(settings.GROUP_SETTINGS[name](np.random.default_rng(0)), 150)
    assert 0 < max(called.values()) <= 0.09
