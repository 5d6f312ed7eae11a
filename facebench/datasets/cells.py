"""Checks on a table's cells that end in a message with the line."""

from collections.abc import Iterable

import polars as pl

from facebench.tables.cells import to_booleans
from facebench.tables.problems import Problem, Rejected, listed, quoted
from facebench.tables.table import Table

PAIR_WORDS = {
    **dict.fromkeys(["genuine", "same", "match", "matched", "mated", "positive", "t", "y"], True),
    **dict.fromkeys(["impostor", "imposter", "different", "diff", "negative", "f", "n"], False),
    **dict.fromkeys(["mismatch", "mismatched", "nonmatch", "nomatch", "unmatched", "nonmated"], False),
}


def require_columns(table: Table, names: Iterable[str]) -> None:
    if missing := [f"`{name}`" for name in names if name not in table.frame]:
        headings = [heading for heading in table.headings if heading]
        found = f"Its columns are {listed(headings)}" if headings else "It has no header"
        raise Rejected(Problem(f"The table has no column {' or '.join(missing)}. {found}."))


def reject_cells(table: Table, column: str, wrong: pl.Series, complaint: str) -> None:
    """Raises if any row is `wrong`. `complaint` follows the cell: "is not a number"."""
    if not wrong.any():
        return
    rows = wrong.arg_true()
    cell = table.frame[column][rows[0]]
    subject = "An empty cell" if cell is None else quoted(cell)
    heading = table.heading(column)
    place = f"under {quoted(heading)}" if heading else f"in column {table.frame.get_column_index(column) + 1}"
    others = f" The same goes for {len(rows) - 1:,} more." if len(rows) > 1 else ""
    raise Rejected(table.problem(rows[0], f"{subject} {place} {complaint}.{others}"))


def to_pair_labels(cells: pl.Series) -> pl.Series:
    """True for a genuine pair, and null for a cell that is no label."""
    is_plain = cells.dtype == pl.Boolean or (cells.dtype.is_integer() and cells.is_between(0, 1).all())
    labels = cells.cast(pl.Boolean) if is_plain else to_booleans(cells)
    if labels.has_nulls():
        words = cells.cast(pl.String).str.to_lowercase().str.replace_all(r"[ _-]", "")
        labels = labels.fill_null(words.replace_strict(PAIR_WORDS, default=None))
    return labels


def pair_labels(table: Table, column: str) -> pl.Series:
    labels = to_pair_labels(table.frame[column])
    reject_cells(table, column, labels.is_null(), "is neither 1 (genuine) nor 0 (impostor)")
    return labels
