"""A suite's arithmetic: from each method's values on several protocols to its overall value and rank."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple, get_args

import numpy as np

from facebench.metrics import combining
from facebench.metrics.combining import Estimates
from facebench.metrics.estimate import Floats, Ints
from facebench.metrics.inference import differences
from facebench.metrics.sampling_error import Packed, SamplingError, paired_errors, version_of
from facebench.scoring.metric import Metric
from facebench.scoring.ranks import RankInterval, rank_intervals_of
from facebench.scoring.result import MetricValue
from facebench.tables.problems import Problem, Rejected, quoted

RankBy = Literal["mean", "mean-minus-deviation", "borda"]
RANK_BY: tuple[RankBy, ...] = get_args(RankBy)
# A method's value in each column, or None where it has no result that a board could rank.
Values = Sequence[MetricValue | None]
# An interval already allows for its degrees of freedom.
_MANY_UNITS = 10**6


@dataclass(frozen=True)
class Column:
    name: str
    metric: Metric
    weight: float = 1
    # The range of the protocol's ratings, which is the scale of an error such as MAE.
    scale: tuple[float, float] | None = None

    def shares_scale(self, other: "Column") -> bool:
        ours, theirs = self.metric, other.metric
        alike = (ours.higher_is_better, ours.low, ours.high) == (
            theirs.higher_is_better,
            theirs.low,
            theirs.high,
        )
        is_bounded = ours.low is not None and ours.high is not None
        return alike and (is_bounded or (ours.key, self.scale) == (theirs.key, other.scale))


@dataclass(frozen=True)
class Standing:
    # The place in the rows that were given.
    row: int
    # None for a row that lacks a column.
    rank: int | None
    overall: MetricValue
    lacks: tuple[str, ...] = ()


class Paired(NamedTuple):
    """On one column: each row's variance, that of every two rows' difference, and the units behind that."""

    own: Floats
    differences: Floats
    units: Ints

    def in_order(self, rows: Ints) -> "Paired":
        both = np.ix_(rows, rows)
        return Paired(self.own[rows], self.differences[both], self.units[both])


@dataclass(frozen=True)
class Ranking:
    """How a suite ranks. It raises Rejected for columns that cannot be ranked that way."""

    columns: tuple[Column, ...]
    rank_by: RankBy = "mean"

    def __post_init__(self) -> None:
        if fault := self._fault():
            raise Rejected(Problem(fault))

    def _fault(self) -> str | None:
        if self.rank_by not in RANK_BY:
            return f"A suite ranks by {' or '.join(RANK_BY)}, not by {quoted(self.rank_by)}."
        if not self.columns:
            return "A suite needs a protocol."
        if self.rank_by == "mean-minus-deviation" and len(self.columns) < 2:
            return "A deviation needs two protocols or more."
        first = self.columns[0]
        for column in self.columns:
            if not (isinstance(column.weight, int | float) and 0 < column.weight < math.inf):
                return f"The weight of {quoted(column.name)} must be a number above 0."
            if self.rank_by != "borda" and not first.shares_scale(column):
                return (
                    f"{first.metric.title} on {quoted(first.name)} and {column.metric.title} on "
                    f"{quoted(column.name)} differ in direction or scale, so they have no mean. Choose other "
                    "metrics, or rank by borda."
                )
        return None

    @cached_property
    def metric(self) -> Metric:
        """The overall value's."""
        weights = ", ".join(f"{column.name} {column.weight:g}" for column in self.columns)
        weighted = f" (weights: {weights})" if len({column.weight for column in self.columns}) > 1 else ""
        if self.rank_by == "borda":
            convention = (
                f"The Borda count sums, over the protocols{weighted}, the rows beaten, ties counting half; "
                "it changes when another row arrives."
            )
            return Metric("overall", "Borda count", convention, high=None)
        rate = all(column.metric.rate for column in self.columns)
        overall = replace(self.columns[0].metric, key="overall", rate=rate, headline=True)
        independent = "its interval treats the protocols as independent."
        if self.rank_by == "mean":
            convention = f"The average is the mean over the protocols{weighted}; {independent}"
            return replace(overall, title="Average", convention=convention)
        sign = "minus" if overall.higher_is_better else "plus"
        convention = f"The overall value is the protocols' mean{weighted} {sign} their sample deviation; "
        return replace(
            overall, title=f"Mean {sign} deviation", convention=convention + independent, low=None, high=None
        )

    def standings(self, rows: Sequence[Values]) -> list[Standing]:
        """Best first, and then the incomplete rows, the fullest first. Equals keep the order given."""
        return self.standings_of(self._numbers(rows))

    def standings_of(self, numbers: Floats) -> list[Standing]:
        """The same from an array of rows by columns, which holds `as_numbers` of each value."""
        parts = self._estimates(numbers)
        missing = np.isnan(parts.values)
        lacking = missing.sum(axis=1)
        whole = np.flatnonzero(lacking == 0)
        overall = self._overall(Estimates(*(each[whole] for each in parts)))
        ranks = _ranks(overall.values)
        values = self._metric_values(overall)
        standings = [
            Standing(row, rank, value, ())
            for rank, row, value in sorted(zip(ranks.tolist(), whole.tolist(), values, strict=True))
        ]
        for row in lacking.argsort(kind="stable")[len(whole) :].tolist():
            lacks = tuple(
                column.name for column, lack in zip(self.columns, missing[row], strict=True) if lack
            )
            standings.append(Standing(row, None, MetricValue(None, f"It lacks {', '.join(lacks)}."), lacks))
        return standings

    def has_rank_intervals(self, rows: Sequence[Values]) -> bool:
        """Not under Borda's count, nor where any value lacks an interval, as a sealed one does."""
        return (
            self.rank_by != "borda" and bool(rows) and all(each and each.ci for row in rows for each in row)
        )

    def rank_intervals(
        self, rows: Sequence[Values], sampling_errors: Sequence[Sequence[Packed] | None]
    ) -> list[RankInterval | None]:
        """For complete rows, best first. The cost grows with the square of their number.

        `sampling_errors` holds, for each column, each row's `Assessment.sampling_error` of that column's
        metric. A column without them is tested unpaired, from its intervals, which only widens the ranges.
        """
        if not self.has_rank_intervals(rows):
            return [None] * len(rows)
        paired = [None if each is None else paired_variances(each) for each in sampling_errors]
        return self.rank_intervals_of(self._numbers(rows), paired)

    def rank_intervals_of(
        self, numbers: Floats, columns: Sequence[Paired | None]
    ) -> list[RankInterval | None]:
        """The same from `as_numbers` with no NaN, and from each column's `paired_variances`."""
        parts = self._estimates(numbers)
        slopes = np.broadcast_to(self._weights, parts.values.shape)
        if self.rank_by == "mean-minus-deviation":
            slopes = slopes - combining.deviation_slopes(parts.values)
        variances, units = np.zeros((len(numbers),) * 2), np.full((len(numbers),) * 2, _MANY_UNITS)
        for slope, unpaired, column in zip(slopes.T, parts.variances.T, columns, strict=True):
            own, paired, column_units = column or (unpaired, unpaired[:, None] + unpaired, _MANY_UNITS)
            # The variance of slope[a] * A - slope[b] * B.
            gaps = slope[:, None] - slope
            variances += np.outer(slope, slope) * paired + gaps * ((slope * own)[:, None] - slope * own)
            units = np.minimum(units, column_units)
        return list(rank_intervals_of(self._overall(parts).values, np.sqrt(np.maximum(variances, 0)), units))

    @cached_property
    def _weights(self) -> Floats:
        weights = np.array([column.weight for column in self.columns], np.float64)
        return weights if self.rank_by == "borda" else weights / weights.sum()

    def _numbers(self, rows: Sequence[Values]) -> Floats:
        return as_numbers(each for row in rows for each in row).reshape(len(rows), len(self.columns), 3)

    def _estimates(self, numbers: Floats) -> Estimates:
        """With values turned so that higher is better."""
        values, low, high = np.moveaxis(numbers, 2, 0)
        rising = np.array([column.metric.higher_is_better for column in self.columns])
        below, above = values - low, high - values
        return Estimates(np.where(rising, values, -values), *np.where(rising, (below, above), (above, below)))

    def _overall(self, parts: Estimates) -> Estimates:
        if self.rank_by == "borda":
            unknown = np.full(len(parts.values), np.nan)
            return Estimates(combining.borda(parts.values, self._weights), unknown, unknown)
        combine = combining.weighted_mean if self.rank_by == "mean" else combining.mean_minus_deviation
        return combine(parts, self._weights)

    def _metric_values(self, overall: Estimates) -> list[MetricValue]:
        sign = 1 if self.metric.higher_is_better else -1
        ends = sign * np.array([overall.values - overall.below, overall.values + overall.above])[::sign]
        return [
            MetricValue(value, ci=None if math.isnan(low + high) else (low, high))
            for value, low, high in zip((sign * overall.values).tolist(), *ends.tolist(), strict=True)
        ]


def as_numbers(values: Iterable[MetricValue | None]) -> Floats:
    """A row for each: the value and its interval's ends, or NaN."""
    nothing, unknown = (math.nan,) * 3, (math.nan,) * 2
    numbers: list[float] = []
    for each in values:
        numbers += nothing if each is None or each.value is None else (each.value, *(each.ci or unknown))
    return np.array(numbers, np.float64).reshape(-1, 3)


def _ranks(merits: Floats) -> Ints:
    """Values that differ by rounding alone share a rank."""
    order = np.argsort(-merits)
    is_new = np.ones(len(merits), np.bool_)
    is_new[1:] = differences(merits[order[:-1]], merits[order[1:]]) != 0
    ranks = np.empty(len(merits), np.int64)
    ranks[order] = np.maximum.accumulate(np.where(is_new, np.arange(1, len(merits) + 1), 0))
    return ranks


def paired_variances(packed: Sequence[Packed]) -> Paired | None:
    """None where they are of several versions of the scoring, which cannot be paired."""
    constant = SamplingError().packed(sketched=False)
    if len(set(map(version_of, [*packed, constant]))) > 1:
        return None
    errors, units = paired_errors([*packed, constant])
    return Paired(errors[-1, :-1] ** 2, errors[:-1, :-1] ** 2, units[:-1, :-1])
