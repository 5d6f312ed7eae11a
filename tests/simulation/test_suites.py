"""A short, seeded form of the suites' simulation. The bounds allow for chance in so few runs."""

import numpy as np
import pytest

from tests.simulation import settings
from tests.simulation.suites import coverage, whole_ranges

pytestmark = pytest.mark.slow


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def table(rng):
    return settings.in_folds(settings.drawn_pairs(rng, 1000, 500, 1000))


def test_a_suites_interval_holds(rng, table):
    for rule, share in coverage(rng, table, (4, 3, 2), 300).items():
        assert 0.92 <= share <= 0.98, rule


def test_equal_methods_keep_the_whole_range(rng, table):
    assert min(whole_ranges(rng, table, (4, 3, 2), 6).values()) >= 0.9
