from dataclasses import replace
from itertools import permutations
from statistics import stdev

import numpy as np
import pytest

from facebench.scoring.ranks import rank_intervals
from facebench.scoring.registry import TASKS
from facebench.scoring.result import MetricValue
from facebench.scoring.suites import RANK_BY, Column, Ranking
from facebench.tables.problems import Rejected
from tests.simulation import settings

PAIRS, RATINGS = TASKS["verification"], TASKS["regression"]
ACCURACY, EER, MAE, PC = (
    PAIRS.metric("accuracy"),
    PAIRS.metric("eer"),
    RATINGS.metric("mae"),
    RATINGS.metric("pc"),
)


def ranking(*metrics, rank_by="mean", weights=(1, 1, 1)):
    return Ranking(tuple(map(Column, "ABC", metrics, weights)), rank_by)


def rows(*numbers):
    return [[None if each is None else MetricValue(each) for each in row] for row in numbers]


def overall(suite, row):
    return suite.standings([row])[0].overall


def test_the_mean_is_weighted_and_so_is_its_variance():
    row = [MetricValue(0.9, ci=(0.86, 0.93)), MetricValue(0.5, ci=(0.41, 0.62))]
    value = overall(ranking(ACCURACY, ACCURACY, weights=(3, 1)), row)
    assert value.value == pytest.approx(0.8)
    assert value.ci == pytest.approx((0.8 - np.hypot(0.03, 0.0225), 0.8 + np.hypot(0.0225, 0.03)))


@pytest.mark.parametrize("metric", [ACCURACY, MAE])
def test_a_suite_of_one_protocol_has_its_interval(metric):
    assert overall(ranking(metric), [MetricValue(0.5, ci=(0.25, 0.625))]) == MetricValue(
        0.5, ci=(0.25, 0.625)
    )


def test_a_value_with_no_interval_gives_the_row_none():
    row = [MetricValue(0.9, ci=(0.8, 0.95)), MetricValue(0.7)]
    for rank_by in RANK_BY:
        suite = ranking(ACCURACY, ACCURACY, rank_by=rank_by)
        assert overall(suite, row).ci is None
        assert suite.rank_intervals([row, row], [None, None]) == [None, None]


@pytest.mark.parametrize(("metric", "sign"), [(ACCURACY, -1), (EER, 1)])
def test_the_sample_deviation_counts_against_a_row(metric, sign):
    suite = ranking(metric, metric, metric, rank_by="mean-minus-deviation")
    even, uneven = suite.standings(rows((0.2, 0.5, 0.8), (0.5, 0.5, 0.5)))
    assert (even.row, even.overall.value) == (1, pytest.approx(0.5))
    assert uneven.overall.value == pytest.approx(0.5 + sign * stdev((0.2, 0.5, 0.8)))


@pytest.mark.parametrize("count", [2, 3, 10])
@pytest.mark.parametrize("spread", [0, 1, 10])
def test_the_interval_of_mean_minus_deviation_holds_however_near_the_protocols_are(count, spread):
    true, random = 0.5 + 0.01 * spread * np.linspace(-1, 1, count), np.random.default_rng(0)
    drawn = [
        [MetricValue(x, ci=(x - 0.0196, x + 0.0196)) for x in random.normal(true, 0.01)] for _ in range(2000)
    ]
    suite = Ranking(tuple(Column(str(n), ACCURACY) for n in range(count)), "mean-minus-deviation")
    low, high = np.array([each.overall.ci for each in suite.standings(drawn)]).T
    target = true.mean() - true.std(ddof=1)
    assert 0.92 <= np.mean((low <= target) & (target <= high)) <= (0.97 if spread == 10 else 0.99)


def test_equal_values_have_an_interval_too():
    suite = ranking(ACCURACY, ACCURACY, ACCURACY, rank_by="mean-minus-deviation")
    low, high = overall(suite, [MetricValue(0.9, ci=(0.88, 0.92))] * 3).ci
    assert 0.85 < low < 0.89 < 0.91 < high < 0.95


def test_borda_counts_the_rows_beaten_with_ties_as_half_and_follows_each_direction():
    suite = ranking(PC, MAE, rank_by="borda", weights=(1, 2))
    standings = suite.standings(rows((0.9, 0.3), (0.9, 0.2), (0.1, 0.25), (1, None)))
    assert [(each.row, each.rank, each.overall.value) for each in standings] == [
        (1, 1, 5.5),
        (2, 2, 2),
        (0, 3, 1.5),
        (3, None, None),
    ]


def test_equal_means_share_a_rank_in_the_order_given():
    standings = ranking(*[ACCURACY] * 3).standings(rows((0, 0, 0), *permutations((0.1, 0.2, 0.7)), (1, 1, 1)))
    assert [(each.row, each.rank) for each in standings] == [
        (7, 1),
        *((row, 2) for row in range(1, 7)),
        (0, 8),
    ]


@pytest.mark.parametrize("rank_by", RANK_BY)
def test_an_incomplete_row_is_not_ranked_and_says_what_it_lacks(rank_by):
    suite = ranking(*[ACCURACY] * 3, rank_by=rank_by)
    given = [
        *rows((None, 1, None), (0.1, 0.1, 0.1)),
        [MetricValue(1), MetricValue(1), MetricValue(None, "Too few.")],
    ]
    assert [(each.row, each.rank, each.lacks) for each in suite.standings(given)] == [
        (1, 1, ()),
        (2, None, ("C",)),
        (0, None, ("A", "C")),
    ]
    assert suite.standings(given[:1])[0].overall.reason == "It lacks A, C."
    assert suite.standings([]) == []


@pytest.mark.parametrize(
    "columns",
    [
        [Column("A", ACCURACY), Column("B", EER)],
        [Column("A", ACCURACY), Column("B", PC)],
        [Column("A", MAE, scale=(1, 5)), Column("B", MAE, scale=(0, 100))],
    ],
)
def test_unlike_metrics_have_no_mean_but_a_borda_count(columns):
    with pytest.raises(Rejected, match="rank by borda"):
        Ranking(tuple(columns))
    assert Ranking(tuple(columns), "borda").metric.higher_is_better


@pytest.mark.parametrize("weight", [0, -1, float("nan"), float("inf"), "2"])
def test_a_weight_is_a_number_above_zero(weight):
    with pytest.raises(Rejected, match="weight of `B`"):
        ranking(ACCURACY, ACCURACY, weights=(1, weight))


@pytest.fixture(scope="module")
def board():
    """Four methods, best first, whose errors are nearly the same: only a paired test tells them apart."""
    random = np.random.default_rng(0)
    run = next(settings.ratings(random, images=300))
    label = run.truth.table["label"].to_numpy()
    assessed = [
        RATINGS.assess(label + (run.files[0] - label) * factor, run.truth) for factor in (1, 1, 1.02, 3)
    ]
    return [each.result["mae"] for each in assessed], [each.sampling_error("mae") for each in assessed]


def test_rank_intervals_are_paired_like_a_boards(board):
    values, errors = board
    expected = rank_intervals([each.value for each in values], errors, higher_is_better=False)
    assert [(each.low, each.high) for each in expected] == [(1, 2), (1, 2), (3, 3), (4, 4)]
    assert ranking(MAE).rank_intervals([[each] for each in values], [errors]) == expected
    shifted = [
        [each, replace(each, value=each.value + 1, ci=(each.ci[0] + 1, each.ci[1] + 1))] for each in values
    ]
    assert ranking(MAE, MAE, rank_by="mean-minus-deviation").rank_intervals(shifted, [errors] * 2) == expected


def test_a_column_without_sampling_errors_widens_the_ranges(board):
    intervals = ranking(MAE).rank_intervals([[each] for each in board[0]], [None])
    assert [(each.low, each.high) for each in intervals] == [(1, 3), (1, 3), (1, 3), (4, 4)]
