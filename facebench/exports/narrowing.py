"""A board's table, made narrow enough for a printed page."""

from collections.abc import Collection
from dataclasses import replace

from facebench.exports.sheet import Cell, Sheet, ValueCell
from facebench.scoring.metric import Metric

RANK, RANK_INTERVAL = "Rank", "Rank interval"


def narrowed(sheet: Sheet, leading: Collection[Metric]) -> Sheet:
    """Only the leading metrics keep their intervals, and a last column of rank intervals joins the ranks."""

    def plain(cell: Cell) -> Cell:
        if isinstance(cell, ValueCell) and cell.metric not in leading:
            return replace(cell, metric_value=replace(cell.metric_value, ci=None))
        return cell

    rows = [list(map(plain, row)) for row in sheet.rows]
    if (sheet.columns[0], sheet.columns[-1]) != (RANK, RANK_INTERVAL):
        return replace(sheet, rows=rows)
    rows = [
        [f"{rank} ({str(span).replace(' to ', '-')})" if span else rank and str(rank), *cells]
        for rank, *cells, span in rows
    ]
    footnote = f"{sheet.footnote} Parentheses give the rank interval."
    return replace(sheet, columns=sheet.columns[:-1], rows=rows, footnote=footnote)
