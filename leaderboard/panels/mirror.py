"""How much of the gain from collecting both sides does mirroring one side recover?"""

from evaluation.scoring.result import Figure
from evaluation.scoring.task import Metric
from leaderboard.exports.table import Cell, Measure, Sheet
from leaderboard.matrix import Matrix

GALLERIES = ("half", "mirrored", "collected")
RECOVERED = Metric("recovered", "Gain recovered", "(mirrored - half) / (collected - half).", rate=True)


def recovery(matrix: Matrix) -> Sheet:
    rows: list[list[Cell]] = []
    for method in matrix.methods:
        cells = [
            column.measure(method) if (column := matrix.columns.get(slug)) else None for slug in GALLERIES
        ]
        half, mirrored, collected = (cell.figure.value if cell else None for cell in cells)
        if half is None or mirrored is None or collected is None:
            share = Figure(None, "It needs a result on all three galleries, under one method name.")
        elif collected <= half:
            share = Figure(None, "Collecting both sides gained nothing.")
        else:
            share = Figure((mirrored - half) / (collected - half))
        rows.append([*method, *cells, Measure(RECOVERED, share, decimals=3, contest=None)])
    footnote = (
        "Gain recovered is (mirrored - half) / (collected - half). "
        "It is a ratio of differences, and unsteady where the gain is small."
    )
    headings = ["Method", "Team", *(slug.capitalize() for slug in GALLERIES)]
    return Sheet("What mirroring recovers", [*headings, RECOVERED], rows, footnote)
