"""The tables of folds, of slices and of paired differences: for pages, bundles and terminals alike."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from facebench.exports.sheet import Cell, Coded, PValue, Sheet, ValueCell, coded, value_cells
from facebench.plots.contents import slice_title, slices_of, words
from facebench.plots.plot import Entry
from facebench.scoring.metric import Metric
from facebench.scoring.result import Comparison, Difference, Fold, MetricValue, Result, Slice

OWN_ROC = (
    "AUC, EER and TAR at own FAR come from each slice's own ROC. They give each slice its own threshold, and "
    "so hide how the slices fare at a shared one."
)


class PartRow(NamedTuple):
    """One method's fold or slice."""

    label: str | Coded
    method: str
    part: Fold | Slice


def slice_cell(result: Result, part: Slice) -> str | Coded:
    return coded(result.slice_name(part.by, part.value), part.value)


def fold_rows(entries: Sequence[Entry]) -> list[PartRow]:
    folds = sorted(((fold, e.name) for e in entries for fold in e.result.folds), key=lambda row: row[0].fold)
    return [PartRow(str(fold.fold), name, fold) for fold, name in folds]


def slice_rows(entries: Sequence[Entry], by: str) -> list[PartRow]:
    rows = [
        PartRow(slice_cell(entry.result, part), entry.name, part)
        for entry in entries
        for part in slices_of(entry.result, by)
    ]
    order = {label: place for place, label in enumerate(dict.fromkeys(row.label for row in rows))}
    return sorted(rows, key=lambda row: order[row.label])


def parts_sheet(
    kind: str, rows: Sequence[PartRow], metrics: Sequence[Metric], *, methods: bool, counts: bool
) -> Sheet:
    """`kind` is `fold`, or what the slices are by. Each flag adds its columns."""
    counted = [row.part.counts if counts and isinstance(row.part, Slice) else {} for row in rows]
    # PostgreSQL does not keep the order of JSON keys.
    names = sorted({name for each in counted for name in each}, key=lambda name: (name == "failures", name))
    cells: list[list[Cell]] = [
        [
            label,
            *([method] if methods else []),
            part.trials,
            *map(numbers.get, names),
            # A slice of some folds holds other trials than the whole slice.
            *value_cells(metrics, part.metrics, bold_group=f"{label} {part.trials}"),
        ]
        for (label, method, part), numbers in zip(rows, counted, strict=True)
    ]
    columns = [kind.capitalize(), *(["Method"] if methods else []), "Trials", *map(str.capitalize, names)]
    if any(isinstance(row.part, Slice) for row in rows) and any(metric.slice_title for metric in metrics):
        return Sheet(f"Results by {kind}", [*columns, *(each.on_slice for each in metrics)], cells, OWN_ROC)
    return Sheet(f"Results by {kind}", [*columns, *metrics], cells)


def difference_rows(comparison: Comparison, metrics: Iterable[Metric]) -> list[list[Cell]]:
    """Metric, difference and p, for each of the metrics that has a difference."""
    return [row for metric in metrics for row in _difference_row(metric, comparison.metrics.get(metric.key))]


def slice_difference_rows(comparison: Comparison, a: Result, metrics: Sequence[Metric]) -> list[list[Cell]]:
    """Slice, trials, metric, difference and p. The result `a` names the slices."""
    return [
        [coded(slice_title(a, part.by, part.value), f"{words(part.by)}: {part.value}"), part.trials, *row]
        for part in comparison.slices
        for row in difference_rows(Comparison(part.metrics), (metric.on_slice for metric in metrics))
    ]


def _difference_row(metric: Metric, difference: Difference | None) -> list[list[Cell]]:
    if difference is None or difference.difference is None:
        return []
    gap = ValueCell(
        metric, MetricValue(difference.difference, ci=difference.ci), bold_group=None, signed=True
    )
    return [[metric, gap, None if difference.p is None else PValue(difference.p)]]
