"""CSV that a spreadsheet can open without running any of it."""

import csv
import io
from collections.abc import Iterable


def inert(cell: object) -> object:
    """Text that would start a formula gets a leading apostrophe. Numbers stay numbers."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def to_csv(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    # Quoting all text keeps a semicolon in a name from starting a cell where that is the separator.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(inert, row) for row in rows)
    return text.getvalue()
