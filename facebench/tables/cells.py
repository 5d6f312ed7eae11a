"""Cells to numbers, as programs and spreadsheets print them."""

from collections.abc import Iterator

import polars as pl

from facebench.tables.limits import Limits

# What PyTorch, numpy and TensorFlow print after a value, inside its brackets.
ANNOTATION = r", *(?:(?:device|dtype|grad_fn|requires_grad)=[^,()\n]*|shape=\([0-9, ]*\))"
# A bare `(` is no opening: a spreadsheet may mean a minus by `(0.5)`.
OPENING = r"(?:[A-Za-z.]*(?:[Tt]ensor|[Aa]rray|float|int)[0-9]*\(|[\[' ])"
WRAPPING = rf"^{OPENING}+|[\])', ]+$"


def to_numbers(cells: pl.Series) -> pl.Series:
    """Float64, with null for a cell that is empty or no number. `nan` and `inf` stay what they are."""
    numbers = cells.cast(pl.Float64, strict=False)
    if cells.dtype == pl.String and may_mark_thousands(cells):
        return numbers.set(cells.str.contains(".", literal=True).fill_null(False), None)
    if numbers.null_count() == cells.null_count():
        return numbers
    rest = (numbers.is_null() & cells.is_not_null()).arg_true()
    bare = unwrapped(cells.gather(rest)).str.replace("\N{MINUS SIGN}", "-", literal=True)
    if _has_decimal_commas(cells, bare):
        bare = bare.str.replace(",", ".", literal=True)
    return numbers.scatter(rest, bare.cast(pl.Float64, strict=False))


def to_integers(cells: pl.Series) -> pl.Series:
    """Int64, with null for a cell that is not exactly a whole number. `1.0e+00` is 1."""
    if cells.dtype.is_integer():
        return cells.cast(pl.Int64, strict=False)
    if cells.dtype != pl.String:
        return _whole(to_numbers(cells))
    integers = cells.cast(pl.Int64, strict=False)
    if integers.null_count() == cells.null_count():
        return integers
    return integers.fill_null(_whole(to_numbers(cells)))


def to_booleans(cells: pl.Series) -> pl.Series:
    """1 and 0 (or -1), true and false, yes and no; null for anything else."""
    flags = to_numbers(cells).replace_strict({1.0: True, 0.0: False, -1.0: False}, default=None)
    if cells.dtype != pl.String or not flags.has_nulls():
        return flags
    words = {"true": True, "yes": True, "false": False, "no": False}
    return flags.fill_null(unwrapped(cells).str.to_lowercase().replace_strict(words, default=None))


def unwrapped(cells: pl.Series) -> pl.Series:
    """`3.2` from `[3.2]`, `np.float32(3.2)` or `tensor([3.2], device='cuda:0')`."""
    return cells.str.replace_all(ANNOTATION, "").str.replace_all(WRAPPING, "")


def trimmed(frame: pl.DataFrame) -> pl.DataFrame:
    """With no space around text, and null for text that is empty."""
    return frame.with_columns(pl.col(pl.String).str.strip_chars().replace("", None))


def flattened(heading: str, column: pl.Series, limits: Limits) -> Iterator[tuple[str, pl.Series]]:
    """A column of lists or structs as plain columns, each with its heading."""
    if isinstance(column.dtype, pl.Struct):
        for field in column.struct.unnest():
            yield from flattened(field.name, field, limits)
    elif isinstance(column.dtype, pl.List | pl.Array):
        lists = column.cast(pl.List(column.dtype.inner)).list
        width = lists.len().to_frame().max().item() or 0
        limits.check_shape(len(column), width)
        for place in range(width):
            yield from flattened(heading, lists.get(place, null_on_oob=True), limits)
    else:
        yield heading, column


def may_mark_thousands(cells: pl.Series) -> bool:
    """Whether every point stands as in `1.081` beside `987`, where it may as well mark thousands."""
    if not any(cell and len(cell) == 3 and cell.isdigit() for cell in cells.head(50).to_list()):
        return False
    dotted = cells.filter(cells.str.contains(".", literal=True))
    return not dotted.is_empty() and dotted.str.contains(r"^-?[1-9]\d{0,2}(\.\d{3})+$").all()


def _has_decimal_commas(cells: pl.Series, bare: pl.Series) -> bool:
    """`1,234` is left unread beside `0.5` or `987`, where its comma may as well mark thousands."""
    commas = bare.filter(bare.str.contains("^[-+]?[0-9]*,[0-9]"))
    if commas.is_empty():
        return False
    if not commas.str.contains(r"^-?[1-9]\d{0,2},\d{3}$").all():
        return not cells.str.contains(r"^-?[1-9]\d{0,2}\.\d{3}$").any()
    return not cells.str.contains(r"^-?(\d{3}|\d*\.\d+)$").any()


def _whole(numbers: pl.Series) -> pl.Series:
    # From 2**53 on, a float no longer tells neighbouring ids apart.
    exact = (numbers == numbers.floor()) & (numbers.abs() < 2**53)
    return numbers.set(~exact, None).cast(pl.Int64)
