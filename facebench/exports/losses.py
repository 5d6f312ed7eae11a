"""The table of each version's loss against the clean pairs."""

from collections.abc import Sequence

from facebench.datasets.slice_names import KINDS
from facebench.exports.parts import slice_cell
from facebench.exports.sheet import Cell, Sheet, value_cells
from facebench.plots.impairments import CELL
from facebench.plots.plot import Entry
from facebench.scoring.display import interval
from facebench.scoring.losses import ACCURACY_LOSS, AUC_LOSS, LOSSES
from facebench.scoring.metric import Metric
from facebench.scoring.result import MetricValues


def loss_sheet(entries: Sequence[Entry], *, methods: bool, terminal: bool = False) -> Sheet:
    """It has no rows where the results have no losses. A terminal gets two, with intervals in own columns."""
    found = [
        (cell, entry, part)
        for entry in entries
        for part in entry.result.slices
        if any(metric.key in part.metrics for metric in LOSSES) and (cell := CELL.fullmatch(part.value))
    ]
    found.sort(key=lambda row: (list(KINDS).index(row[0][1]), row[0][2]))
    columns: list[str | Metric] = ["Version", *(["Method"] if methods else []), "Pairs"]
    columns += [ACCURACY_LOSS, "95% interval", AUC_LOSS, "95% interval"] if terminal else LOSSES
    rows: list[list[Cell]] = [
        [
            slice_cell(entry.result, part),
            *([entry.name] if methods else []),
            part.trials,
            *_cells(part.metrics, terminal),
        ]
        for _, entry, part in found
    ]
    footnote = (
        "Above 0 is worse than the same pairs when clean. Intervals are paired, and not corrected for the "
        "number of rows. Contrast's kinds are no scale of severity."
    )
    return Sheet("Loss against the clean pairs", columns, rows, footnote)


def _cells(values: MetricValues, terminal: bool) -> list[Cell]:
    if not terminal:
        return value_cells(LOSSES, values, bold_group=None)
    cells: list[Cell] = []
    for metric in (ACCURACY_LOSS, AUC_LOSS):
        ci = values[metric.key].ci if metric.key in values else None
        cells += [*value_cells([metric], values, bold_group=None), interval(metric, ci)]
    return cells
