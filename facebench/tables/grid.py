"""The table within a grid of text: below its titles, above its footer."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from facebench.tables.cells import OPENING, flattened, to_numbers, unwrapped
from facebench.tables.limits import Limits
from facebench.tables.problems import counted
from facebench.tables.table import Table, plain_name

Row = Sequence[str]

# So many rows show a file's layout, and its header is among the first of them.
SAMPLE_ROWS = 100
TITLE_ROWS = 40
FOOTER_ROWS = 8

HEADING = re.compile(
    r"((trial|pair|image|img|file|probe|photo|subject|template)_?)?(id|name|path)s?(_?[ab12])?"
    r"|(trial|pair|image|img|file|probe|photo|template)s?(_?[ab])?"
    r"|(pred(icted)?_)?(label|score|class|category|rating)s?|pred(iction)?s?|similarit(y|ies)|distances?"
    r"|y_?(true|pred)|index|fold|rater|subject|user_?name"
)
SUMMARY = re.compile(r"((grand )?totals?|mean|average|avg|median|std|overall|summary):?")
# These may as well be somebody's name, so they count only below one of the above.
LESSER_SUMMARY = re.compile(r"(sum|min|max|count):?")
LIST = re.compile(r"([\w.]{1,20}\()?\[+\s*[-\d.][-+\d.e]*[,\s]+[-\d.]")
NUMBER = re.compile(
    OPENING + r"*(?:[-+\N{MINUS SIGN}]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?|-?inf|nan|fail)"
    r"(?:[\])].*)?",
    re.IGNORECASE,
)


def is_number(cell: str) -> bool:
    return len(cell) < 100 and NUMBER.fullmatch(cell) is not None


def is_heading(cell: str) -> bool:
    return len(cell) < 40 and HEADING.fullmatch(plain_name(cell)) is not None


def length(row: Row) -> int:
    """The number of cells up to the last that is filled."""
    return next((place for place in range(len(row), 0, -1) if row[place - 1]), 0)


def find_start(rows: Sequence[Row]) -> tuple[int | None, int]:
    """The places of the header, if there is one, and of the first row of data. No row may be blank."""
    body = rows[max(min(len(rows) // 2, TITLE_ROWS), len(rows) - 20) :]
    width = Counter(map(length, body)).most_common(1)[0][0]
    filled = Counter(sum(map(bool, row)) for row in body).most_common(1)[0][0]
    tops = [
        place
        for place, row in enumerate(rows[:TITLE_ROWS])
        if sum(map(bool, row)) >= min(filled, 2) or (len(row) == width and "id" in row)
    ]
    named = max(tops, key=lambda place: sum(map(is_heading, rows[place][:20])), default=0)
    if any(map(is_heading, rows[named][:20])) and length(rows[named]) >= width - 2:
        # Words of a title that is split at its spaces can look like headings.
        is_title = length(rows[named]) > max(map(len, body)) and not is_heading(rows[named][0])
        if not is_title:
            return named, named + 1

    numeric = [
        column
        for column in range(max(0, width - 8), width)
        if 2 * sum(column < len(row) and is_number(row[column]) for row in body) > len(body)
    ]
    for place, row in enumerate(rows[:TITLE_ROWS]):
        if abs(length(row) - width) > 1:
            continue
        if _is_numbered_header(row, body):
            return place, place + 1
        if any(map(is_number, (row[column] for column in numeric if column < len(row)))):
            is_headed = place > 0 and filled - 1 <= sum(map(bool, rows[place - 1])) <= len(row)
            return (place - 1 if is_headed and (place - 1 in tops or not rows[place - 1][0]) else None), place
    return None, tops[0] if tops else 0


def _is_numbered_header(row: Row, body: Sequence[Row]) -> bool:
    """As pandas writes for columns without names: `,0` above an index, or `0,1,2`."""
    cells = list(row[: length(row)])
    if not cells[0]:
        return all(other[0] for other in body)
    if len(cells) < 2 or cells not in ([str(first + step) for step in range(len(cells))] for first in (0, 1)):
        return False
    return not any(other[0 if len(cells) == 2 else -1].isdigit() for other in body)


def without_surplus_header(table: Table, rows: int) -> Table:
    """Heads the table with a first line that `find_start` took for data, where it should have `rows` rows.

    Only that count tells pandas' header `0` from a score, or unknown headings from an id and a class.
    """
    frame = table.frame
    if frame.height != rows + 1 or any(table.headings) or not table.spans[0].lines:
        return table
    last = frame.to_series(-1)
    number = to_numbers(last.head(1)).item()
    is_lone_word = number is None and last.eq_missing(last.head(1)).sum() == 1
    if not is_lone_word and (number != 0 or frame.width > 1):
        return table
    return table.with_first_row_as_header()


def tidied(table: Table, limits: Limits, *, titles: int) -> Table:
    """Without blank rows, repeats of the header, a footer, and columns that are nameless and empty."""
    if titles:
        table = table.noting(f"Ignored {counted(titles, 'line')} above the table.")
    if all(column.has_nulls() for column in table.frame):
        table = table.without(table.frame.select(pl.all_horizontal(pl.all().is_null())).to_series())
    table = _without_footer(_without_repeated_header(table))
    kept = {
        column.name: heading
        for column, heading in zip(table.frame, table.headings, strict=True)
        if heading or column.null_count() < len(column)
    }
    table = replace(table, frame=table.frame[list(kept)], headings=tuple(kept.values()))
    return table if table.frame.is_empty() else _with_lists_spread(table, limits)


def _without_repeated_header(table: Table) -> Table:
    named = [
        (column, heading) for column, heading in zip(table.frame, table.headings, strict=True) if heading
    ]
    if not named or any(column.dtype != pl.String for column, _ in named):
        return table
    repeats = pl.select(pl.all_horizontal(column == heading for column, heading in named[:4])).to_series()
    if not repeats.any() or all(is_number(heading) for _, heading in named):
        return table
    return table.without(repeats).noting(f"Ignored {counted(int(repeats.sum()), 'repeat')} of the header.")


def _without_footer(table: Table) -> Table:
    frame = table.frame
    rows = [["" if cell is None else str(cell) for cell in row] for row in frame.tail(FOOTER_ROWS).rows()]
    footer = 0
    for count, row in enumerate(reversed(rows), 1):
        if _is_footer(row, frame):
            footer = count
        elif not LESSER_SUMMARY.fullmatch(row[0].lower()):
            break
    # Rows that go on like this are the table's own.
    if footer in (0, len(rows)):
        return table
    last = pl.int_range(frame.height, eager=True) >= frame.height - footer
    return table.without(last).noting(f"Ignored a footer of {counted(footer, 'row')}.")


def _is_footer(row: Row, frame: pl.DataFrame) -> bool:
    """A row of totals, a value that stands alone below a column, or a closing remark."""
    filled = [place for place, cell in enumerate(row) if cell]
    first = row[filled[0]]
    if SUMMARY.fullmatch(first.lower()):
        # Where it recurs, `average` is a class.
        return (frame.to_series(filled[0]) == first).sum() == 1
    full = [place for place, column in enumerate(frame) if 2 * column.null_count() < len(column)]
    if len(full) > 1 and not row[full[0]]:
        return 2 * len(filled) <= len(full)
    return len(filled) == 1 and len(first.split()) > 2


def _with_lists_spread(table: Table, limits: Limits) -> Table:
    """A column of cells such as `[0.1 0.7 0.2]` becomes a column for each number."""
    is_list = [isinstance(cell, str) and LIST.match(cell) for cell in table.frame.row(0)]
    if not any(is_list):
        return table
    columns: list[tuple[str, pl.Series]] = []
    for column, heading, spread in zip(table.frame, table.headings, is_list, strict=True):
        cells = unwrapped(column).str.extract_all(r"[^\s,\[\]]+") if spread else column
        columns += flattened(heading, cells, limits)
    return Table.of_columns(columns, *table.spans).noting(*table.notes)
