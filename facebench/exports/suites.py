"""A suite's table: methods in rows, protocols in columns, and the overall value."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from facebench.datasets.spec import Reported
from facebench.exports.sheet import Cell, Published, Sheet, ValueCell, rank_range
from facebench.exports.summary import Summary
from facebench.scoring.display import remark
from facebench.scoring.metric import Metric
from facebench.scoring.ranks import RankInterval
from facebench.scoring.result import MetricValue
from facebench.scoring.suites import Ranking, Standing, Values

# The footnote names no more incomplete rows than this.
MOST_NAMED = 5


@dataclass(frozen=True)
class SuiteRow:
    # The method's name, and whatever else names the row, such as its team.
    names: Sequence[str]
    values: Values
    standing: Standing
    interval: RankInterval | None = None
    declared: Sequence[Cell] = ()
    # It has no rank, and is never bold.
    is_baseline: bool = False

    @property
    def bold_group(self) -> str | None:
        return None if self.is_baseline else ""


def suite_sheet(
    title: str,
    ranking: Ranking,
    rows: Sequence[SuiteRow],
    *,
    named_by: Sequence[str] = ("Method",),
    declared: Sequence[str] = (),
    reported: Mapping[str, Sequence[Reported]] | None = None,
    decimals: int | None = None,
    compact: bool = False,
    sorted_by: int | None = None,
) -> Sheet:
    """`reported` holds each column's published rows, which follow the column `sorted_by`.

    `declared` heads what each row declares.

    `compact` is for a paper: the order tells the rank, and only the overall value has an interval.
    """
    has_rivals = len(rows) > 1 or any((row.standing.rank or 0) > 1 for row in rows)
    ranks: list[str] = ["Rank"] if has_rivals and not compact else []
    ranges = ["Rank interval"] if any(row.interval for row in rows) else []
    places = overall_decimals(ranking, decimals)
    cells: list[list[Cell]] = [
        [
            *(row.standing.rank for _ in ranks),
            *row.names,
            *(
                ValueCell(
                    column.metric, replace(value, ci=None) if compact else value, decimals, row.bold_group
                )
                if value
                else None
                for column, value in zip(ranking.columns, row.values, strict=True)
            ),
            ValueCell(ranking.metric, row.standing.overall, places, row.bold_group)
            if row.standing.rank or row.standing.overall.value is not None
            else None,
            *row.declared,
            *(rank_range(row.interval) for _ in ranges),
        ]
        for row in rows
    ]
    cells += [
        [
            *(None for _ in ranks),
            name,
            *(None for _ in named_by[1:]),
            *values,
            None,
            *(None for _ in [*declared, *ranges]),
        ]
        for name, values in published_rows(ranking, reported or {}, sorted_by)
    ]
    lacking = [
        f"{row.names[0] if row.names else 'The row'} lacks {', '.join(row.standing.lacks)}."
        for row in rows
        if row.standing.lacks
    ]
    notes = [
        _measured(ranking),
        ranking.metric.convention,
        *(lacking if len(lacking) <= MOST_NAMED else ["A row that lacks a protocol has no overall value."]),
    ]
    names = (column.name for column in ranking.columns)
    return Sheet(
        title, [*ranks, *named_by, *names, ranking.metric, *declared, *ranges], cells, " ".join(notes)
    )


def overall_decimals(ranking: Ranking, decimals: int | None) -> int | None:
    """A count of rows beaten is whole, or ends in a half."""
    return 1 if ranking.rank_by == "borda" else decimals


def _measured(ranking: Ranking) -> str:
    names: dict[str, list[str]] = {}
    for column in ranking.columns:
        names.setdefault(column.metric.title, []).append(column.name)
    if len(names) == 1:
        return f"Each protocol's value is its {next(iter(names))}."
    return "; ".join(f"{title} on {', '.join(each)}" for title, each in names.items()) + "."


def published_rows(
    ranking: Ranking, reported: Mapping[str, Sequence[Reported]], sorted_by: int | None = None
) -> list[tuple[Published, list[Cell]]]:
    """Values share a row where their method, their source and their warning are the same."""
    rows: dict[Published, list[Cell]] = {}
    for place, column in enumerate(ranking.columns):
        for each in reported.get(column.name, ()):
            if column.metric.key in each.metrics:
                row = rows.setdefault(
                    Published(each.name, each.citation, each.note), [None] * len(ranking.columns)
                )
                row[place] = ValueCell(
                    column.metric, MetricValue(each.metrics[column.metric.key]), bold_group=None
                )

    def best_first(row: tuple[Published, list[Cell]]) -> float:
        cell = None if sorted_by is None else row[1][sorted_by]
        if not isinstance(cell, ValueCell) or cell.metric_value.value is None:
            return math.inf
        return -cell.metric_value.value if cell.metric.higher_is_better else cell.metric_value.value

    return sorted(rows.items(), key=best_first)


def suite_summary(sheet: Sheet) -> Summary:
    """For a terminal or a notebook, where the overall value's interval needs a column and a source a line."""
    overall = next(place for place, column in enumerate(sheet.columns) if isinstance(column, Metric))
    intervals = {row: cell.interval for row, cell in sheet.value_cells_in(overall).items() if cell.interval}
    after = overall + 1
    if intervals:
        rows = [[*row[:after], intervals.get(place), *row[after:]] for place, row in enumerate(sheet.rows)]
        sheet = replace(
            sheet, columns=[*sheet.columns[:after], "95% interval", *sheet.columns[after:]], rows=rows
        )
    cells = [cell for row in sheet.rows for cell in row]
    sources = (f"{cell.name}: {' '.join(cell.footnotes)}" for cell in cells if isinstance(cell, Published))
    remarks = (
        f"{column}: {remark(cell.metric_value)}"
        for place, column in enumerate(sheet.keys)
        for cell in sheet.value_cells_in(place).values()
        if remark(cell.metric_value)
    )
    return Summary([sheet], [sheet.footnote, *dict.fromkeys(remarks), *sources])
