"""A result or a comparison as a few tables, for a terminal or a notebook."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from typing import Self

from facebench.exports import card
from facebench.exports.sheet import Cell, Sheet, ValueCell, printed
from facebench.scoring.display import interval, number, remark, value_shown
from facebench.scoring.metric import Metric
from facebench.scoring.registry import TASKS
from facebench.scoring.result import Comparison, MetricValue, Result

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
        metrics = [(metric, each) for metric, each in metrics if value_shown(metric, result.metrics)]
        rows: list[list[Cell]] = [
            [metric, ValueCell(metric, each, decimals), ", ".join(_uncertainty(metric, each))]
            for metric, each in metrics
            if each.value is not None
        ]
        headline = [metric for metric, each in metrics if metric.headline and each.value is not None]
        parts = card.parts(result, headline[:PART_METRICS], terminal=True)
        failures = f", {result.failures:,} of them FAIL" if result.failures else ""
        notes = [f"{metric.title}: {remark(each)}" for metric, each in metrics if remark(each)]
        lines = [f"{result.trials:,} trials{failures}. {result.read_as or ''}".strip()]
        lines += [f"Note: {note}" for note in (*notes, *result.notes)]
        lines += dict.fromkeys(sheet.footnote for sheet in parts if sheet.footnote)
        if result.slices and any(each.se is not None for _, each in metrics):
            lines.append(card.POOLED)
        thresholds = filter(None, [card.thresholds(result, task)])
        values = [Sheet("", ["Metric", "Value", ""], rows)] if rows else []
        return cls([*values, *thresholds, *parts], lines)

    @classmethod
    def of_comparison(cls, comparison: Comparison, a: Result, b: Result) -> Self:
        sheet = card.differences(comparison, a, b, TASKS[a.task].metrics)
        rows = [[*row[:4], _interval_of(row[3]), row[4]] for row in sheet.rows]
        return cls([Sheet("", [*sheet.columns[:4], "95% interval", "p"], rows)], [sheet.footnote])

    def text(self) -> str:
        return "\n".join([*(line for sheet in self.sheets for line in (*_aligned(sheet), "")), *self.lines])

    def html(self) -> str:
        def row(tag: str, cells: Sequence[Cell]) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(printed(cell))}</{tag}>" for cell in cells) + "</tr>"

        tables = (
            f"<table><thead>{row('th', sheet.headings)}</thead>"
            f"<tbody>{''.join(row('td', cells) for cells in sheet.rows)}</tbody></table>"
            for sheet in self.sheets
        )
        return "".join(tables) + f"<p>{'<br>'.join(map(escape, self.lines))}</p>"


def _aligned(sheet: Sheet) -> list[str]:
    """Not by rich, whose import draws from the `random` that a training run has seeded."""
    rows = [sheet.headings, *([printed(cell) for cell in row] for row in sheet.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    pads = [str.ljust if words else str.rjust for words in sheet.textual]
    head, *body = (
        "   ".join(pad(cell, width) for cell, width, pad in zip(row, widths, pads, strict=True))
        for row in rows
    )
    return [head.rstrip(), "-" * len(head), *map(str.rstrip, body)]


def _uncertainty(metric: Metric, metric_value: MetricValue) -> Iterator[str]:
    if metric_value.ci:
        yield f"95% interval {interval(metric, metric_value.ci)}"
    if metric_value.se is not None:
        yield f"standard error {number(metric, metric_value.se)}"


def _interval_of(cell: Cell) -> str:
    return cell.interval if isinstance(cell, ValueCell) else ""
