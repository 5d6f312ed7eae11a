"""The lines of an LFW or QLFW list with a score appended."""

import re
from collections.abc import Sequence

import polars as pl

from facebench.tables.table import Table

# `4`, or QLFW's `2_gb_2.jpg`.
IMAGE_NUMBER = r"^([0-9]+)(?:\.0)?(_[a-z0-9]{2}_[0-9](?:\.[A-Za-z]+)?)?$"


def with_image_names(table: Table) -> Table:
    """Rows of `person 1 4` and `person 1 other 2` as two image names. Other tables stay as they are."""
    frame = table.frame
    if (
        frame.width < 5
        or frame.dtypes[0] != pl.String
        or not all(map(_is_list_line, frame.head(20).iter_rows()))
    ):
        return table
    cells = [pl.col(name).cast(pl.String) for name in frame.columns]
    is_match = cells[2].str.contains(IMAGE_NUMBER)
    first = _image(cells[0], cells[1])
    second = pl.when(is_match).then(_image(cells[0], cells[2])).otherwise(_image(cells[2], cells[3]))
    # A match is one cell shorter, unless that cell was left empty.
    is_short = is_match & cells[3].is_not_null()
    rest = [
        pl.when(is_short).then(cells[place - 1]).otherwise(cells[place]) for place in range(4, len(cells))
    ]
    columns = frame.select(column.alias(str(place)) for place, column in enumerate([first, second, *rest]))
    headings = table.headings[4:] if table.headings[-1] else table.headings[3:-1]
    return Table.of(columns, ("image_a", "image_b", *headings), *table.spans).noting(*table.notes)


def _is_list_line(row: Sequence[object]) -> bool:
    person, number, third, fourth = (re.match(IMAGE_NUMBER, str(cell)) for cell in row[:4])
    return bool(not person and number and (third or fourth))


def _image(person: pl.Expr, number: pl.Expr) -> pl.Expr:
    digits, ending = (number.str.extract(IMAGE_NUMBER, group) for group in (1, 2))
    name = person.str.replace_all(" ", "_")
    return pl.concat_str(name, pl.lit("/"), name, pl.lit("_"), digits.str.zfill(4), ending.fill_null(".jpg"))
