"""A truth table's columns, from cells as people write them to the types of a truth."""

import unicodedata

import polars as pl

from facebench.datasets.cells import reject_cells
from facebench.tables.cells import to_integers, to_numbers
from facebench.tables.table import Table

ROLES = {"train": "train", "training": "train", "test": "test", "testing": "test"}
SPLITS = {"public": "public", "private": "private"}
# Whole numbers as programs print them. 007 and 1e5 are names.
WHOLE = r"^-?(0|[1-9]\d*)(\.\d*([eE]\+?\d+)?)?$"


def names(cells: pl.Series) -> pl.Series:
    """Integers where every cell is plainly a whole number, else text; the same from any file format."""
    if cells.dtype.is_integer():
        return _integers(cells)
    text = (cells.fill_nan(None) if cells.dtype.is_float() else cells).cast(pl.String)
    if text.head(100).str.contains(WHOLE).all() and text.str.contains(WHOLE).all():
        return _integers(text)
    return text


def _integers(cells: pl.Series) -> pl.Series:
    integers = to_integers(cells)
    return integers if integers.null_count() == cells.null_count() else cells.cast(pl.String)


def subjects(cells: pl.Series) -> pl.Series:
    """macOS stores accents apart from their letters, which must not make two people of one."""
    found = names(cells)
    return found.str.normalize("NFC") if found.dtype == pl.String else found


def categories(cells: pl.Series) -> pl.Series:
    """Text, in which spellings that differ only in letter case or in how accents are stored become one."""
    text = names(cells).cast(pl.String)
    spellings = text.drop_nulls().unique(maintain_order=True).to_list()
    plain = {spelling: unicodedata.normalize("NFC", spelling).casefold() for spelling in spellings}
    first = {plain[spelling]: spelling for spelling in reversed(spellings)}
    if len(first) == len(spellings):
        return text
    return text.replace({spelling: first[plain[spelling]] for spelling in spellings})


def words(table: Table, column: str, meanings: dict[str, str]) -> pl.Series:
    cells = table.frame[column].cast(pl.String)
    values = cells.str.to_lowercase().replace_strict(meanings, default=None)
    wanted = " or ".join(f"`{meaning}`" for meaning in dict.fromkeys(meanings.values()))
    reject_cells(table, column, values.is_null() & cells.is_not_null(), f"is not {wanted}")
    return values


def folds(table: Table) -> pl.Series:
    cells = table.frame["fold"]
    values = to_integers(cells).cast(pl.Int16, strict=False)
    reject_cells(table, "fold", values.is_null() & cells.is_not_null(), "is not a fold's number")
    return values


def ratings(table: Table, scale: tuple[float, float] | None) -> pl.Series:
    values = to_numbers(table.frame["label"])
    reject_cells(table, "label", ~values.is_finite().fill_null(False), "is not a number")
    if scale:
        low, high = scale
        reject_cells(
            table, "label", ~values.is_between(low, high), f"is off the scale of {low:g} to {high:g}"
        )
    return values
