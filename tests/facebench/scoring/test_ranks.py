import numpy as np

from facebench.metrics.estimate import mean
from facebench.metrics.sampling_error import Clusters, version_of
from facebench.metrics.version import SCORING_VERSION
from facebench.scoring.ranks import RankInterval, rank_intervals


def packed(count):
    """Of independent values, each with a standard error near 0.01."""
    rng, clusters = np.random.default_rng(0), Clusters(np.arange(2500), [])
    errors = (clusters.sampling_error(mean(rng.normal(0, 0.5, 2500)).influence) for _ in range(count))
    return [error.packed(sketched=False) for error in errors]


def test_a_gap_that_parts_two_rows_does_not_part_one_from_thirty():
    gap = 2.3 * 0.01 * np.sqrt(2)
    assert rank_intervals([gap, 0], packed(2), higher_is_better=True)[1] == RankInterval(2, 2, False)
    rows = rank_intervals([gap, *[0] * 30, -1], packed(32), higher_is_better=True)
    assert rows == [*[RankInterval(1, 31, True)] * 31, RankInterval(32, 32, False)]


def test_boards_of_no_row_and_of_one():
    assert rank_intervals([], [], higher_is_better=True) == []
    assert rank_intervals([1], packed(1), higher_is_better=True) == [RankInterval(1, 1, True)]


def test_errors_of_different_versions_give_no_interval_until_they_agree():
    new = packed(3)
    old = [each[1:] for each in new]
    assert (version_of(old[0]), version_of(new[0])) == (1, SCORING_VERSION)
    points, expected = [1, 0.99, 0], [*[RankInterval(1, 2, True)] * 2, RankInterval(3, 3, False)]
    assert rank_intervals(points, [old[0], *new[1:]], higher_is_better=True) == [None] * 3
    for agreeing in (old, new):
        assert rank_intervals(points, agreeing, higher_is_better=True) == expected
