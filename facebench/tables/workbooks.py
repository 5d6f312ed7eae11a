"""Excel workbooks."""

import re
from typing import TYPE_CHECKING
from zipfile import ZipFile

import polars as pl

from facebench.tables.cells import trimmed
from facebench.tables.grid import SAMPLE_ROWS, find_start, tidied
from facebench.tables.limits import Limits
from facebench.tables.table import Span, Table, joined

if TYPE_CHECKING:
    from fastexcel import ExcelReader


def check_extent(archive: ZipFile, limits: Limits) -> None:
    """A sheet is loaded as a dense grid, so one far-off cell could take all memory."""
    limits.check_document(sum(member.file_size for member in archive.infolist()))
    for name in archive.namelist():
        if "sheets/" in name.lower() and name.lower().endswith(".xml"):
            xml = archive.read(name)
            letters = set(re.findall(rb"""\sr=["']([A-Z]{2,9})\d[^<>]{0,99}[^/]>""", xml)) or {b"Z"}
            rows = set(re.findall(rb"""\sr=["'][A-Z]{1,9}(\d{5,12})["'][^<>/]{0,99}>""", xml)) or {b"1"}
            widest = max(letters, key=lambda column: (len(column), column))
            width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(widest)))
            limits.check_shape(max(map(int, rows)), width if len(widest) > 1 else 1)


def read_workbook(data: bytes, limits: Limits, sheets: tuple[str, ...]) -> Table:
    from fastexcel import read_excel

    book = read_excel(data)
    wanted = [name for sheet in sheets for name in book.sheet_names if name.lower() == sheet.lower()]
    limits.check_parts(len(book.sheet_names))
    tables = {name: table for name in wanted[:1] or book.sheet_names if (table := _sheet(book, name, limits))}
    if len(tables) > 1:
        return joined(tables)
    return next(iter(tables.values()), Table.of(pl.DataFrame(), ()))


def _sheet(book: "ExcelReader", name: str, limits: Limits) -> Table | None:
    text = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
    limits.check_shape(*text.shape)
    if text.is_empty():
        return None
    numbers = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
    grid = trimmed(pl.DataFrame([_in_full(*columns) for columns in zip(text, numbers, strict=True)]))
    filled = grid.select(pl.any_horizontal(pl.all().is_not_null())).to_series().arg_true().head(SAMPLE_ROWS)
    rows = grid[filled].fill_null("").rows()
    if not rows:
        return None
    header, start = find_start(rows)
    if start == len(rows):
        return None
    headings = [""] * grid.width if header is None else rows[header]
    table = Table.of(grid[filled[start] :], headings, Span(range(filled[start] + 1, grid.height + 1)))
    return tidied(table, limits, titles=start - (header is not None))


def _in_full(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """As text, the library rounds numbers to nine decimals; as numbers, it turns `007` into 7."""
    is_rounded = (text.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    return numbers.cast(pl.String).zip_with(is_rounded, text)
