"""The table of each version's loss against the clean pairs."""

from collections.abc import Sequence

from facebench.exports.sheet import Cell, Sheet, value_cells
from facebench.plots.impairments import CELL, NAMES
from facebench.plots.plot import Entry
from facebench.scoring.losses import LOSSES


def loss_sheet(entries: Sequence[Entry], *, methods: bool) -> Sheet:
    """It has no rows where the results have no losses."""
    found = [
        (cell, entry.name, part)
        for entry in entries
        for part in entry.result.slices
        if any(metric.key in part.metrics for metric in LOSSES) and (cell := CELL.fullmatch(part.value))
    ]
    found.sort(key=lambda row: (list(NAMES).index(row[0][1]), row[0][2]))
    rows: list[list[Cell]] = [
        [
            NAMES[cell[1]],
            cell[2],
            *([name] if methods else []),
            part.trials,
            *value_cells(LOSSES, part.metrics, bold_group=None),
        ]
        for cell, name, part in found
    ]
    return Sheet(
        "Loss against the clean pairs",
        ["Impairment", "Level", *(["Method"] if methods else []), "Pairs", *LOSSES],
        rows,
        "Above 0 is worse than the same pairs when clean. Intervals are paired, and not corrected for the "
        "number of rows. Contrast's levels are kinds of change.",
    )
