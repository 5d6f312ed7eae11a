"""The tables of a submission's report card, and of a comparison."""

from collections.abc import Mapping, Sequence
from statistics import median

from facebench.datasets.truth import SEALED_COLUMNS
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
from facebench.plots.contents import metrics_in, slice_title, slicings, words
from facebench.plots.plot import Entry
from facebench.scoring.assessment import worst_slices
from facebench.scoring.display import number, value_shown
from facebench.scoring.distances import as_given
from facebench.scoring.metric import Metric
from facebench.scoring.result import Comparison, MetricValue, Result, Slice
from facebench.scoring.task import Task

# What the worst trials may hold beside their names, in the order of display.
TRIAL_VALUES = ("distance", "score", "genuine", "predicted", "rank", "true", "kl")
POOLED = "A slice pools its folds, while the overall value is the mean of the folds' values."


def tiles(result: Result, metrics: Sequence[Metric]) -> list[tuple[Metric, MetricValue]]:
    """The first of `metrics`, which ranks, and each other that has a value and restates none of them."""
    primary = metrics[0]
    said = {primary.complement, *(metric.key for metric in metrics[1:] if metric.complement)}
    return [
        (metric, shown)
        for metric in metrics
        if (shown := value_shown(metric, result.metrics))
        and (metric == primary or (shown.value is not None and metric.key not in said))
    ]


def weaknesses(result: Result, metric: Metric, sizes: Mapping[str, int]) -> Sheet | None:
    """`sizes` counts the slices of each way of slicing. An only slice is not the worst."""
    worst = [part for part in worst_slices(result.slices, metric) if sizes[part.by] > 1]
    rows: list[list[Cell]] = [
        [
            slice_title(result, part.by, part.value),
            *value_cells([metric], part.metrics, bold_group=None),
            part.trials,
        ]
        for part in worst
    ]
    columns: list[str | Metric] = ["Worst slice", metric.on_slice, "Trials"]
    footnote = "The slice that is most clearly worse than the others, given its interval."
    footnote += _above_overall(result, metric, worst)
    return Sheet("Where it does worst", columns, rows, footnote) if rows else None


def _above_overall(result: Result, metric: Metric, worst: Sequence[Slice]) -> str:
    overall, sign = result.metrics[metric.key], 1 if metric.higher_is_better else -1
    values = [part.metrics[metric.key].value for part in worst]
    if overall.value is None or all(each is None or sign * each <= sign * overall.value for each in values):
        return ""
    causes = "A slice is measured on its own trials, and the overall value is no average of the slices'."
    if overall.se is not None:
        causes += f" {POOLED}"
    return f" Here even such a slice beats the overall {number(metric, overall.value)}. {causes}"


def thresholds(result: Result, task: Task) -> Sheet | None:
    """In the file's own units."""
    fitted, at_fars = (result.series.get(name, {}) for name in ("thresholds", "far_thresholds"))
    distances = "distance" in fitted or "distance" in at_fars
    rows: list[list[Cell]] = []
    if numbers := [each for each in as_given(fitted, "threshold") if each is not None]:
        rule = f"{_score(median(numbers))} or {'less' if distances else 'more'}"
        span = f" (the median; the folds have {_score(min(numbers))} to {_score(max(numbers))})"
        rows.append([task.metric("accuracy").title, rule + span * (min(numbers) < max(numbers))])
    elif fitted:
        rows.append(
            [task.metric("accuracy").title, f"none is best: {' or '.join(sorted(set(fitted['rule'])))}"]
        )
    for key, each in zip(at_fars.get("metric", ()), as_given(at_fars, "threshold"), strict=True):
        rule = "any" if each is None else f"{'below' if distances else 'above'} {_score(each)}"
        rows.append([task.metric(key).title, rule])
    heading = f"Accepted {'distances' if distances else 'similarities'}"
    return Sheet("Thresholds", ["Threshold for", heading], rows) if rows else None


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
                f"{metric.title}: {convention[0].lower()}{convention[1:]}",
                *(ValueCell(metric, MetricValue(value), bold_group=None) for value in reversed(values)),
            ]
        )
    footnote = "The same scores under conventions that common scripts use. These values are never ranked."
    return Sheet("Why does my number differ?", ["Other convention", "There", "Here"], rows, footnote)


def worst_trials(result: Result) -> Sheet | None:
    series = result.series.get("worst")
    if not series:
        return None
    # PostgreSQL does not keep the order of JSON keys.
    first, *images = sorted(name for name in series if name in SEALED_COLUMNS)
    values = [
        name for name in TRIAL_VALUES if name in series and not (name == "score" and "distance" in series)
    ]
    names = [first, *values, *images]
    rows = [[_text(cell) for cell in row] for row in zip(*(series[name] for name in names), strict=True)]
    return Sheet("The worst trials", [name.replace("_", " ").capitalize() for name in names], rows)


def _text(cell: object) -> Cell:
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    return "FAIL" if cell is None else _score(cell) if isinstance(cell, float) else str(cell)


def _score(score: float) -> str:
    return f"{score:z.6g}"


def differences(comparison: Comparison, a: Result, b: Result, metrics: Sequence[Metric]) -> Sheet:
    rows = [
        [metric, *(ValueCell(metric, each[metric.key], bold_group=None) for each in (a, b)), *row[1:]]
        for metric in metrics
        for row in difference_rows(comparison, [metric])
    ]
    footnote = "Paired on the same trials, with subjects as the unit. The p-values are two-sided."
    return Sheet("By metric", ["Metric", "A", "B", "A minus B", "p"], rows, footnote)


def slice_differences(comparison: Comparison, a: Result, metrics: Sequence[Metric]) -> list[Sheet]:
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
        if (rows := slice_difference_rows(comparison, a, [metric]))
    ]
