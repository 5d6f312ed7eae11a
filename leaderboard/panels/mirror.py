"""How much of the gain from collecting both sides does mirroring one side recover?"""

from facebench.exports.sheet import Cell, Sheet, ValueCell
from facebench.scoring.metric import Metric
from facebench.scoring.result import MetricValue
from leaderboard.boards.matrix import Matrix

GALLERIES = ("half", "mirrored", "collected")
RECOVERED = Metric("recovered", "Gain recovered", "(mirrored - half) / (collected - half).", rate=True)


def recovery(matrix: Matrix) -> Sheet:
    rows: list[list[Cell]] = []
    for method in matrix.methods:
        cells = [
            column.value_cell(method) if (column := matrix.columns.get(slug)) else None for slug in GALLERIES
        ]
        half, mirrored, collected = (cell.metric_value.value if cell else None for cell in cells)
        if half is None or mirrored is None or collected is None:
            share = MetricValue(None, "It needs a result on all three galleries, under one method name.")
        elif collected <= half:
            share = MetricValue(None, "Collecting both sides gained nothing.")
        else:
            share = MetricValue((mirrored - half) / (collected - half))
        rows.append([*method, *cells, ValueCell(RECOVERED, share, decimals=3, bold_group=None)])
    footnote = (
        "Gain recovered is (mirrored - half) / (collected - half). "
        "It is a ratio of differences, and unsteady where the gain is small."
    )
    headings = ["Method", "Team", *(slug.capitalize() for slug in GALLERIES)]
    return Sheet("What mirroring recovers", [*headings, RECOVERED], rows, footnote)
