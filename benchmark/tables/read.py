"""Any supported file to a table."""

from pathlib import Path

import polars as pl

from benchmark.tables.limits import Limits
from benchmark.tables.problems import Problem, Rejected
from benchmark.tables.table import Span, Table, column_names
from benchmark.tables.text import decode


def read_table(path: Path, *, name: str, limits: Limits, sheets: tuple[str, ...] = ()) -> Table:
    """`name` is the user's name for the file. Of a workbook, the first of `sheets` that it has is read."""
    data = path.read_bytes()
    try:
        if data.startswith(b"PK"):
            book = pl.read_excel(data, sheet_id=0, infer_schema_length=0)
            frame = book[next((sheet for sheet in sheets if sheet in book), next(iter(book)))]
        elif data.startswith(b"PAR1"):
            frame = pl.read_parquet(data)
        else:
            frame = pl.read_csv(decode(data).encode(), infer_schema=False)
    except pl.exceptions.PolarsError as error:
        raise Rejected(Problem("The file cannot be read as a table.")) from error
    limits.check_shape(*frame.shape)
    headings = tuple(frame.columns)
    frame.columns = column_names(headings)
    return Table(frame, headings, (Span(range(2, frame.height + 2)),))
