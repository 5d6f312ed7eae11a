"""A file's rows, and where each stands in the file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from benchmark.tables.problems import Problem


@dataclass(frozen=True)
class Span:
    """Consecutive rows of a table, from one file."""

    numbers: Sequence[int]
    # False where a format has no lines, so that the numbers count its records.
    lines: bool = True
    # The member of an archive.
    file: str | None = None


@dataclass(frozen=True, eq=False)
class Table:
    """Columns are named by `column_names`. Text is trimmed, and an empty cell is null.

    Cells of text files, workbooks and JSON are String; Parquet and arrays keep their numeric types.
    """

    frame: pl.DataFrame
    # Each column's heading as it was written; empty where it has none.
    headings: tuple[str, ...]
    spans: tuple[Span, ...]
    # What was repaired or ignored.
    notes: tuple[str, ...] = ()

    def heading(self, column: str) -> str:
        return self.headings[self.frame.get_column_index(column)]

    def problem(self, row: int, message: str) -> Problem:
        """The message, placed at the line that this row of the frame came from."""
        for span in self.spans:
            if row < len(span.numbers):
                break
            row -= len(span.numbers)
        if span.lines:
            return Problem(message, span.numbers[row], span.file)
        return Problem(f"Row {span.numbers[row]}: {message}", file=span.file)


def plain_name(heading: str) -> str:
    """`Image A`, `imageA` and `image-a` are all `image_a`."""
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", "_", heading)).strip("_").lower()


def column_names(headings: Sequence[str]) -> list[str]:
    """Plain, distinct names: `column_3` for a third column with no heading, `score_2` for a second `score`."""
    names: dict[str, None] = {}
    for place, heading in enumerate(headings, 1):
        name = stem = plain_name(heading) or f"column_{place}"
        copy = 1
        while name in names:
            copy += 1
            name = f"{stem}_{copy}"
        names[name] = None
    return list(names)
