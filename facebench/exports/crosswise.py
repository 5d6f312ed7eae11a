"""Folds or slices in columns, as papers print them: for each metric a block with a row per method."""

from collections.abc import Sequence
from dataclasses import replace

from facebench.exports.parts import OWN_ROC, PartRow
from facebench.exports.sheet import Cell, Sheet, ValueCell, printed
from facebench.plots.plot import Entry
from facebench.scoring.display import value_shown
from facebench.scoring.metric import Metric
from facebench.scoring.result import Fold, MetricValues

MOST_FOLDS, MOST_SLICES = 10, 6


def suits_columns(rows: Sequence[PartRow]) -> bool:
    """One method's slices are short enough in rows, where there is room for their counts."""
    count = len({row.label for row in rows})
    return (
        count <= MOST_FOLDS if isinstance(rows[0].part, Fold) else count <= MOST_SLICES and len(rows) > count
    )


def in_columns(
    kind: str, entries: Sequence[Entry], rows: Sequence[PartRow], metrics: Sequence[Metric]
) -> Sheet:
    """`kind` is `fold`, or what the slices are by."""
    are_folds = isinstance(rows[0].part, Fold)
    parts = {(row.method, row.label): row.part for row in rows}
    labels = list(dict.fromkeys(row.label for row in rows))

    def cell(metric: Metric, values: MetricValues, bold_group: str | None) -> ValueCell | None:
        if not (value := value_shown(metric, values)):
            return None
        # A fold has no interval, and one under the last column alone would double the rows.
        return ValueCell(metric, replace(value, ci=None) if are_folds else value, bold_group=bold_group)

    cells: list[list[Cell]] = [
        [
            metric if are_folds else metric.on_slice,
            *([entry.name] if len(entries) > 1 else []),
            # A slice of some folds holds other trials than the whole slice.
            *(
                cell(metric, part.metrics, str(part.trials)) if part else None
                for part in (parts.get((entry.name, label)) for label in labels)
            ),
            cell(metric, entry.result.metrics, "") if entry.result.complete else None,
        ]
        for metric in metrics
        for entry in entries
    ]
    if are_folds:
        footnote = "The numbered columns are the folds."
    else:
        sizes = (max(row.part.trials for row in rows if row.label == label) for label in labels)
        footnote = f"Trials, from left to right: {'; '.join(f'{size:,}' for size in sizes)}."
        footnote += f" {OWN_ROC}" if any(metric.slice_title for metric in metrics) else ""
    columns = ["Metric", *(["Method"] if len(entries) > 1 else []), *map(printed, labels), "Overall"]
    return Sheet(f"Results by {kind}", columns, cells, footnote, blocks=len(entries) > 1)
