"""One method's row of a suite, and the table of several methods' rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from facebench.api.results import LocalResult, Printable
from facebench.scoring.ranks import RankInterval
from facebench.scoring.registry import task_of
from facebench.scoring.result import Json, MetricValue
from facebench.scoring.suites import Ranking, Standing, Values

if TYPE_CHECKING:
    from facebench.api.suite import Suite
    from facebench.exports.sheet import Sheet
    from facebench.exports.suites import SuiteRow
    from facebench.exports.summary import Summary

ALONE = MetricValue(None, "A Borda count needs other rows. See `Suite.table`.")


@dataclass(frozen=True, eq=False, repr=False)
class SuiteResult(Printable):
    ranking: Ranking
    # By the protocol's name.
    results: Mapping[str, LocalResult]

    def __getitem__(self, protocol: str) -> LocalResult:
        return self.results[protocol]

    @cached_property
    def values(self) -> Values:
        """Each column's. A result of only some folds has none, as no board would rank it."""
        found = ((self.results.get(column.name), column.metric.key) for column in self.ranking.columns)
        return [result.metrics.get(key) if result and result.complete else None for result, key in found]

    @cached_property
    def _standing(self) -> Standing:
        (standing,) = self.ranking.standings([self.values])
        return (
            replace(standing, overall=ALONE)
            if standing.rank and self.ranking.rank_by == "borda"
            else standing
        )

    @property
    def overall(self) -> MetricValue:
        return self._standing.overall

    @property
    def lacks(self) -> tuple[str, ...]:
        return self._standing.lacks

    def scalars(self) -> dict[str, float]:
        """A flat dict for a logger: `overall`, and each protocol's values as `LFW/accuracy`."""
        parts = {
            f"{name}/{key}": value
            for name, result in self.results.items()
            for key, value in result.scalars().items()
        }
        return parts if self.overall.value is None else {"overall": self.overall.value} | parts

    def to_json(self) -> Json:
        return _json(self.ranking, self.values, self._standing)

    def _summary(self) -> "Summary":
        from facebench.exports.suites import SuiteRow, suite_sheet

        return _summary(
            suite_sheet("", self.ranking, [SuiteRow([], self.values, self._standing)], named_by=())
        )


@dataclass(frozen=True, eq=False, repr=False)
class SuiteTable(Printable):
    suite: "Suite"
    # By the method's name.
    results: Mapping[str, SuiteResult]

    @cached_property
    def rows(self) -> "list[SuiteRow]":
        """Best first."""
        from facebench.exports.suites import SuiteRow

        names, results = list(self.results), list(self.results.values())
        standings = self.suite.ranking.standings([result.values for result in results])
        intervals = self._rank_intervals([results[each.row] for each in standings if each.rank])
        return [
            SuiteRow(
                [names[each.row]], results[each.row].values, each, intervals[place] if each.rank else None
            )
            for place, each in enumerate(standings)
        ]

    def _rank_intervals(self, ranked: Sequence[SuiteResult]) -> list[RankInterval | None]:
        ranking, values = self.suite.ranking, [row.values for row in ranked]
        if len(ranked) < 2 or not ranking.has_rank_intervals(values):
            return [None] * len(ranked)
        sampling_errors = [
            [
                task_of(result.truth.brief)
                .assess(result.answers, result.truth, intervals=False)
                .sampling_error(column.metric.key)
                for result in (row[column.name] for row in ranked)
            ]
            for column in ranking.columns
        ]
        return ranking.rank_intervals(values, sampling_errors)

    def sheet(self, *, compact: bool = False) -> "Sheet":
        from facebench.exports.suites import suite_sheet

        reported = {name: protocol.spec.reported for name, protocol in self.suite.protocols.items()}
        return suite_sheet(
            self.suite.title, self.suite.ranking, self.rows, reported=reported, compact=compact
        )

    def to_latex(self, *, intervals: bool = False) -> str:
        """`intervals` gives each protocol's too, and not only the overall value's."""
        return _written("tex", self.sheet(compact=not intervals))

    def to_markdown(self, *, intervals: bool = False) -> str:
        return _written("md", self.sheet(compact=not intervals))

    def to_csv(self) -> str:
        return _written("csv", self.sheet())

    def to_json(self) -> Json:
        results = [
            {
                "rank": row.standing.rank,
                "rank_interval": row.interval and [row.interval.low, row.interval.high],
                "name": row.names[0],
                **_json(self.suite.ranking, row.values, row.standing),
            }
            for row in self.rows
        ]
        return {"count": len(results), "results": results}

    def _summary(self) -> "Summary":
        return _summary(self.sheet())


def _json(ranking: Ranking, values: Values, standing: Standing) -> Json:
    protocols = {
        column.name: {"metric": column.metric.key} | value.to_json()
        for column, value in zip(ranking.columns, values, strict=True)
        if value
    }
    return {"overall": standing.overall.to_json(), "protocols": protocols, "lacks": list(standing.lacks)}


def _written(format: str, sheet: "Sheet") -> str:
    from facebench.exports.formats import FORMATS

    return FORMATS[format].write(sheet)


def _summary(sheet: "Sheet") -> "Summary":
    from facebench.exports.suites import suite_summary

    return suite_summary(sheet)
