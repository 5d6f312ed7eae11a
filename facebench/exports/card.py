"""The tables of a submission's report card, and of a comparison."""

from collections.abc import Sequence

from facebench.exports import groups
from facebench.exports.losses import loss_sheet
from facebench.exports.parts import (
    PartRow,
    difference_rows,
    fold_rows,
    parts_sheet,
    slice_difference_rows,
    slice_rows,
)
from facebench.exports.sheet import Cell, Sheet, ValueCell, value_cells
from facebench.plots.contents import metrics_in, slicings, words
from facebench.plots.plot import Entry
from facebench.scoring.assessment import worst_slices
from facebench.scoring.metric import Metric
from facebench.scoring.result import Comparison, MetricValue, Result
from facebench.scoring.task import Task


def weaknesses(result: Result, metric: Metric) -> Sheet | None:
    rows: list[list[Cell]] = [
        [
            words(part.by).capitalize(),
            part.value,
            part.trials,
            *value_cells([metric], part.metrics, bold_group=None),
        ]
        for part in worst_slices(result.slices, metric)
    ]
    columns: list[str | Metric] = ["Sliced by", "Worst slice", "Trials", metric.on_slice]
    footnote = "The slice that is most clearly worse than the others, given its interval."
    if result.folds:
        footnote += " A slice pools its folds, so even the worst may beat a mean over the folds."
    return Sheet("Where it does worst", columns, rows, footnote) if rows else None


def parts(result: Result, metrics: Sequence[Metric], *, terminal: bool = False) -> list[Sheet]:
    """The tables of any losses, of each way of slicing and of the folds, with the `metrics` they hold."""
    entries = [Entry("", result)]

    def sheet(kind: str, rows: Sequence[PartRow]) -> Sheet:
        held = metrics_in(result.task, (row.part for row in rows), None)
        shown = [metric for metric in metrics if metric in held]
        return parts_sheet(kind, rows, shown, methods=False, counts=not terminal)

    losses = loss_sheet(entries, methods=False, terminal=terminal)
    sheets = [losses] if losses.rows else []
    for by in slicings(result):
        sheets += [sheet(words(by), slice_rows(entries, by)), *groups.sheets(result, by, terminal=terminal)]
    return [*sheets, sheet("fold", fold_rows(entries))] if result.folds else sheets


def conventions(result: Result, task: Task) -> Sheet | None:
    series = result.series.get("conventions")
    if not series or not series["metric"]:
        return None
    rows: list[list[Cell]] = []
    for key, convention, *values in zip(
        *(series[name] for name in ("metric", "convention", "ours", "theirs")), strict=True
    ):
        metric = task.metric(key)
        rows.append(
            [
                metric,
                convention,
                *(ValueCell(metric, MetricValue(value), bold_group=None) for value in values),
            ]
        )
    footnote = "The same scores under conventions that common scripts use. These values are never ranked."
    return Sheet(
        "Why does my number differ?", ["Metric", "Other convention", "Here", "There"], rows, footnote
    )


def worst_trials(result: Result) -> Sheet | None:
    series = result.series.get("worst")
    if not series:
        return None
    # PostgreSQL does not keep the order of JSON keys.
    names = sorted(series, key=lambda name: (not name.startswith(("id", "image")), name))
    rows = [[_text(cell) for cell in row] for row in zip(*(series[name] for name in names), strict=True)]
    return Sheet("The worst trials", [name.replace("_", " ").capitalize() for name in names], rows)


def _text(cell: object) -> Cell:
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    return "FAIL" if cell is None else f"{cell:.4g}" if isinstance(cell, float) else str(cell)


def differences(comparison: Comparison, a: Result, b: Result, metrics: Sequence[Metric]) -> Sheet:
    rows = [
        [metric, *(ValueCell(metric, each[metric.key], bold_group=None) for each in (a, b)), *row[1:]]
        for metric in metrics
        for row in difference_rows(comparison, [metric])
    ]
    footnote = "Paired on the same trials, with subjects as the unit. The p-values are two-sided."
    return Sheet("By metric", ["Metric", "A", "B", "A minus B", "p"], rows, footnote)


def slice_differences(comparison: Comparison, metrics: Sequence[Metric]) -> list[Sheet]:
    """One table for each of the metrics that any slice has."""
    footnote = "The p-values have Holm's correction over the slices; the intervals have none."
    return [
        Sheet(
            f"{metric.on_slice.title} by slice",
            ["Slice", "Trials", "Metric", "A minus B", "p"],
            rows,
            footnote,
        )
        for metric in metrics
        if (rows := slice_difference_rows(comparison, [metric]))
    ]
