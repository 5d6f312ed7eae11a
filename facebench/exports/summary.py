"""A result or a comparison as a few tables, for a terminal or a notebook."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from typing import Self

from rich import box
from rich.console import Console
from rich.table import Column, Table

from facebench.exports import card
from facebench.exports.sheet import Cell, Sheet, ValueCell, printed
from facebench.scoring.display import interval, number, remark
from facebench.scoring.metric import Metric
from facebench.scoring.registry import TASKS
from facebench.scoring.result import Comparison, MetricValue, Result

WIDTH = 110
# So many metrics fit beside a fold or a slice.
PART_METRICS = 4


@dataclass(frozen=True)
class Summary:
    sheets: Sequence[Sheet]
    lines: Sequence[str]

    @classmethod
    def of_result(cls, result: Result, decimals: int | None = None) -> Self:
        task = TASKS[result.task]
        metrics = [(task.metric(key), each) for key, each in result.metrics.items()]
        rows: list[list[Cell]] = [
            [metric, ValueCell(metric, each, decimals), ", ".join(_uncertainty(metric, each))]
            for metric, each in metrics
            if each.value is not None
        ]
        headline = [metric for metric, each in metrics if metric.headline and each.value is not None]
        parts = card.parts(result, headline[:PART_METRICS], counts=False)
        failures = f", {result.failures:,} of them FAIL" if result.failures else ""
        notes = [f"{metric.title}: {remark(each)}" for metric, each in metrics if remark(each)]
        lines = [f"{result.trials:,} trials{failures}.", *(f"Note: {n}" for n in (*notes, *result.notes))]
        return cls([Sheet("", ["Metric", "Value", ""], rows), *parts], lines)

    @classmethod
    def of_comparison(cls, comparison: Comparison, a: Result, b: Result) -> Self:
        sheet = card.differences(comparison, a, b, TASKS[a.task].metrics)
        rows = [[*row[:4], _interval_of(row[3]), row[4]] for row in sheet.rows]
        return cls([Sheet("", [*sheet.columns[:4], "95% interval", "p"], rows)], [sheet.footnote])

    def text(self) -> str:
        """Plain ASCII rules, which any console and any log file can hold."""
        file = io.StringIO()
        console = Console(
            file=file, width=WIDTH, markup=False, emoji=False, color_system=None, force_jupyter=False
        )
        for sheet in self.sheets:
            columns = (
                Column(heading, justify="left" if words else "right")
                for heading, words in zip(sheet.headings, sheet.textual, strict=True)
            )
            table = Table(
                *columns, box=box.Box("    \n    \n -- \n" + "    \n" * 5, ascii=True), show_edge=False
            )
            for row in sheet.rows:
                table.add_row(*map(printed, row))
            console.print(table, "")
        return "\n".join([*map(str.rstrip, file.getvalue().splitlines()), *self.lines])

    def html(self) -> str:
        def row(tag: str, cells: Sequence[Cell]) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(printed(cell))}</{tag}>" for cell in cells) + "</tr>"

        tables = (
            f"<table><thead>{row('th', sheet.headings)}</thead>"
            f"<tbody>{''.join(row('td', cells) for cells in sheet.rows)}</tbody></table>"
            for sheet in self.sheets
        )
        return "".join(tables) + f"<p>{'<br>'.join(map(escape, self.lines))}</p>"


def _uncertainty(metric: Metric, metric_value: MetricValue) -> Iterator[str]:
    if metric_value.ci:
        yield f"95% interval {interval(metric, metric_value.ci)}"
    if metric_value.se is not None:
        yield f"standard error {number(metric, metric_value.se)}"


def _interval_of(cell: Cell) -> str:
    return cell.interval if isinstance(cell, ValueCell) else ""
