"""CSV in which a spreadsheet finds no formula."""

import csv
import io
import re
from collections.abc import Iterable

FORMULA = re.compile(r"[\t\r]|\s*(?![+-]\d+(\.\d+)?\Z)[=+@-]")


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    file = io.StringIO()
    csv.writer(file).writerows(map(_inert, row) for row in rows)
    text = file.getvalue()
    # Excel reads UTF-8 only after a byte order mark.
    return text if text.isascii() else "\N{BYTE ORDER MARK}" + text


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell
