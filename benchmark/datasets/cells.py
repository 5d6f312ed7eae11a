"""Checks on a table's cells that end in a message with the line."""

from collections.abc import Iterable

import polars as pl

from benchmark.datasets.sources import some
from benchmark.tables.problems import Problem, Rejected
from benchmark.tables.table import Table


def require_columns(table: Table, names: Iterable[str]) -> None:
    if missing := [f"`{name}`" for name in names if name not in table.frame]:
        headings = [f"`{heading}`" for heading in table.headings if heading]
        found = f"Its columns are {some(headings)}" if headings else "It has no header"
        raise Rejected(Problem(f"The table has no column {' or '.join(missing)}. {found}."))


def reject_cells(table: Table, column: str, wrong: pl.Series, complaint: str) -> None:
    """Raises if any row is `wrong`. `complaint` follows the cell: "is not a number"."""
    if not wrong.any():
        return
    rows = wrong.arg_true()
    cell = table.frame[column][rows[0]]
    subject = "An empty cell" if cell is None else f"`{str(cell)[:80]}`"
    heading = table.heading(column)
    place = f"under `{heading}`" if heading else f"in column {table.frame.get_column_index(column) + 1}"
    others = f" The same goes for {len(rows) - 1:,} more." if len(rows) > 1 else ""
    raise Rejected(table.problem(rows[0], f"{subject} {place} {complaint}.{others}"))
