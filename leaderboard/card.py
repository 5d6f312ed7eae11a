"""The tables of the report card and of the comparison page that a paper bundle does not have."""

from collections.abc import Sequence

from evaluation.scoring.result import Figure, Fold, Result, Slice
from evaluation.scoring.scoring import worst_slices
from evaluation.scoring.task import Metric, Task
from leaderboard.comparing import Pair
from leaderboard.exports.sheets import difference_cells
from leaderboard.exports.table import Cell, Measure, Sheet, measures
from leaderboard.plots.contents import metrics_in, slices_of, slicings, words


def weaknesses(result: Result, metric: Metric) -> Sheet | None:
    rows: list[list[Cell]] = [
        [
            words(part.by).capitalize(),
            part.value,
            part.trials,
            *measures([metric], part.metrics, contest=None),
        ]
        for part in worst_slices(result.slices, metric)
    ]
    columns: list[str | Metric] = ["Sliced by", "Worst slice", "Trials", metric]
    return Sheet("Where it does worst", columns, rows) if rows else None


def parts(result: Result, primary: Metric) -> list[Sheet]:
    """One table for each way of slicing, and one of the folds."""

    def sheet(kind: str, rows: Sequence[tuple[str, Slice | Fold, list[int]]], counted: list[str]) -> Sheet:
        metrics = metrics_in(result.task, (part for _, part, _ in rows), primary.key)
        columns: list[str | Metric] = [kind.capitalize(), "Trials", *map(str.capitalize, counted), *metrics]
        cells: list[list[Cell]] = [
            [label, part.trials, *counts, *measures(metrics, part.metrics, contest=None)]
            for label, part, counts in rows
        ]
        return Sheet(f"By {kind}", columns, cells)

    sheets = []
    for by in slicings(result):
        slices = slices_of(result, by)
        counted = sorted(slices[0].counts, key=lambda name: name == "failures")
        rows = [(part.value, part, [part.counts[name] for name in counted]) for part in slices]
        sheets.append(sheet(words(by), rows, counted))
    if result.folds:
        sheets.append(sheet("fold", [(str(fold.fold), fold, []) for fold in result.folds], []))
    return sheets


def conventions(result: Result, task: Task) -> Sheet | None:
    series = result.series.get("conventions")
    if not series or not series["metric"]:
        return None
    rows: list[list[Cell]] = []
    for key, convention, *values in zip(
        *(series[name] for name in ("metric", "convention", "ours", "theirs")), strict=True
    ):
        metric = task.metric(key)
        rows.append([metric, convention, *(Measure(metric, Figure(value), contest=None) for value in values)])
    footnote = "The same scores under conventions that common scripts use. These figures are never ranked."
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


def differences(pair: Pair) -> Sheet:
    found = pair.comparison().metrics
    rows: list[list[Cell]] = [
        [
            metric,
            *(Measure(metric, entry.result.metrics[metric.key], contest=None) for entry in pair.entries),
            *cells,
        ]
        for metric in pair.disclosure.metrics
        if (cells := difference_cells(metric, found.get(metric.key)))
    ]
    footnote = "Paired on the same trials, with subjects as the unit. The p-values are two-sided."
    return Sheet("By metric", ["Metric", "A", "B", "A minus B", "p"], rows, footnote)


def slice_differences(pair: Pair) -> Sheet | None:
    parts = pair.comparison().slices
    metrics = [
        metric
        for metric in pair.disclosure.metrics
        if (metric.headline or metric == pair.disclosure.primary)
        and any(difference_cells(metric, part.metrics.get(metric.key)) for part in parts)
    ]
    rows: list[list[Cell]] = [
        [
            f"{words(part.by)}: {part.value}",
            part.trials,
            *(
                cell
                for metric in metrics
                for cell in difference_cells(metric, part.metrics.get(metric.key)) or [None, None]
            ),
        ]
        for part in parts
    ]
    columns: list[str | Metric] = ["Slice", "Trials"]
    for metric in metrics:
        columns += [metric, "p"]
    footnote = "The p-values have Holm's correction over the slices; the intervals have none."
    return Sheet("A minus B, by slice", columns, rows, footnote) if metrics else None
