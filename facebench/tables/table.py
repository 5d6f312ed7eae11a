"""A file's rows, and where each stands in the file."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import numpy.typing as npt
import polars as pl

from facebench.tables.problems import Problem, Question, Rejected, listed, quoted, shortened

# So much of a table is shown with a question about it.
SHOWN_ROWS = 5
SHOWN_COLUMNS = 40


@dataclass(frozen=True)
class Span:
    """Consecutive rows of a table, from one file."""

    numbers: range | npt.NDArray[np.int64]
    # False where a format has no lines, so that the numbers count its records.
    lines: bool = True
    # The member of an archive, or the sheet of a workbook.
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
    # The files of an archive that this joins, where their names do not number them.
    unordered: tuple[str, ...] = ()

    @classmethod
    def of(cls, frame: pl.DataFrame, headings: Sequence[str], *spans: Span) -> Self:
        """With no spans, the rows are records counted from 1."""
        named = frame.rename(dict(zip(frame.columns, column_names(headings), strict=True)))
        # JSON can spell half of a character, which nothing can store.
        whole = tuple(heading.encode(errors="replace").decode() for heading in headings)
        return cls(named, whole, spans or (Span(range(1, frame.height + 1), lines=False),))

    @classmethod
    def of_columns(cls, columns: Sequence[tuple[str, pl.Series]], *spans: Span) -> Self:
        frame = pl.DataFrame({str(place): column for place, (_, column) in enumerate(columns)})
        return cls.of(frame, [heading for heading, _ in columns], *spans)

    def heading(self, column: str) -> str:
        return self.headings[self.frame.get_column_index(column)]

    def keys(self) -> list[str]:
        """What names each column and no other: its heading, else its number from 1."""
        counts = Counter(self.headings)
        return [
            heading
            if counts[heading] == 1 and 0 < len(heading) <= 100 and heading.isprintable()
            else str(place)
            for place, heading in enumerate(self.headings, 1)
        ]

    def find(self, key: str) -> int | None:
        """The place of the one column that a user means by this heading, in any spelling, or number."""
        plain = [plain_name(heading) or None for heading in self.headings]
        numbers = [str(place) for place in range(1, self.frame.width + 1)]
        for names, name in (
            (self.keys(), key),
            (plain, plain_name(key)),
            (numbers, key.removeprefix("column_")),
        ):
            if names.count(name) == 1:
                return names.index(name)
        return None

    def shown_with(self, question: Question) -> Question:
        rows = self.frame[:SHOWN_ROWS, :SHOWN_COLUMNS].rows()
        cells = tuple(tuple("" if cell is None else shortened(cell) for cell in row) for row in rows)
        return replace(question, columns=tuple(self.keys()[:SHOWN_COLUMNS]), rows=cells)

    def with_first_row_as_header(self) -> Self:
        headings = ["" if cell is None else str(cell) for cell in self.frame.row(0)]
        body = self.without(pl.int_range(self.frame.height, eager=True) == 0)
        headed = self.of(body.frame, headings)
        return replace(body, frame=headed.frame, headings=headed.headings).noting(
            "Took the first line for a header."
        )

    def problem(self, row: int, message: str) -> Problem:
        """The message, placed at the line that this row of the frame came from."""
        for span in self.spans:
            if row < len(span.numbers):
                break
            row -= len(span.numbers)
        if span.lines:
            return Problem(message, int(span.numbers[row]), span.file)
        return Problem(f"Row {span.numbers[row]}: {message}", file=span.file)

    def noting(self, *notes: str) -> Self:
        return replace(self, notes=(*self.notes, *notes))

    def without(self, rows: pl.Series) -> Self:
        kept = ~rows.fill_null(False)
        parts = np.split(kept.to_numpy(), np.cumsum([len(span.numbers) for span in self.spans]))
        spans = tuple(
            span if part.all() else replace(span, numbers=np.asarray(span.numbers)[part])
            for span, part in zip(self.spans, parts, strict=False)
        )
        return replace(self, frame=self.frame.filter(kept), spans=spans)


def joined(parts: Mapping[str, Table]) -> Table:
    """An archive's files or a workbook's sheets, end to end. Small ones of another kind are asides."""
    main = max(parts, key=lambda name: parts[name].frame.height)
    columns, height = parts[main].frame.columns, parts[main].frame.height
    asides = [name for name, part in parts.items() if set(part.frame.columns) != set(columns)]
    for name in asides:
        if 2 * parts[name].frame.height > height:
            message = f"{quoted(main)} and {quoted(name)} hold tables with different columns. Keep only one."
            raise Rejected(Problem(message))
    kept = {name: part for name, part in parts.items() if name not in asides}
    table = Table(
        pl.concat([part.frame.select(columns) for part in kept.values()], how="vertical_relaxed"),
        parts[main].headings,
        tuple(replace(span, file=shortened(name)) for name, part in kept.items() for span in part.spans),
        tuple(dict.fromkeys(note for part in kept.values() for note in part.notes)),
    )
    if len(kept) > 1:
        table = table.noting(f"Read {listed(list(kept))} as one table, in that order.")
    return table.noting(f"Ignored {listed(asides)}.") if asides else table


def plain_name(heading: str) -> str:
    """`Image A`, `imageA` and `image-a` are all `image_a`."""
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", "_", heading)).strip("_").lower()


def column_names(headings: Sequence[str]) -> list[str]:
    """Plain and distinct: `column_3` for a third column with no heading, `score_2` for a second `score`."""
    names: dict[str, None] = {}
    for place, heading in enumerate(headings, 1):
        name = stem = plain_name(heading) or f"column_{place}"
        copy = 1
        while name in names:
            copy += 1
            name = f"{stem}_{copy}"
        names[name] = None
    return list(names)
