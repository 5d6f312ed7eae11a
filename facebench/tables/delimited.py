"""Text with one row to a line, read in blocks: clean ones by polars, the others line by line."""

import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import zip_longest
from typing import IO, Any

import numpy as np
import polars as pl

from facebench.tables.cells import may_mark_thousands, trimmed
from facebench.tables.grid import Row, is_number, length, tidied
from facebench.tables.layout import COMMENT, SPACES, Layout, find_layout, split_rows
from facebench.tables.limits import MB, Limits, megabytes
from facebench.tables.problems import Problem, Rejected, counted, listed
from facebench.tables.table import Span, Table
from facebench.tables.text import NOT_TEXT, decode

FIRST_BLOCK = MB
BLOCK = 8 * MB
LAYOUT_LINES = 2000
# A lone line of so many numbers is a column that was written across.
SHORTEST_LIST = 10
Schema = dict[str, type[pl.DataType]]


def read_delimited(
    stream: IO[bytes], encoding: str, limits: Limits, *, numbers: bool, whole_lines: bool
) -> Table:
    """With `numbers`, columns that hold only numbers may be given a numeric type."""
    blocks = _blocks(stream, encoding, limits)
    head = next(blocks, b"").removeprefix(b"\xef\xbb\xbf")
    layout = find_layout(
        head.decode(errors="replace").split("\n", LAYOUT_LINES)[:LAYOUT_LINES], whole_lines=whole_lines
    )
    if layout is None:
        return Table.of(pl.DataFrame(), ())
    first, *others = layout.sample
    if not (others or layout.headings) and len(first) >= SHORTEST_LIST and is_number(first[0]):
        if next(blocks, None) is None:
            return Table.of_columns([("", pl.Series(first[: length(first)]).replace("", None))])
        raise Rejected(Problem("The first line is a long list, and more follows. Write one row to a line."))
    limits.check_shape(0, layout.width)
    text: Schema = {str(place): pl.String for place in range(layout.width)}
    schemas = [*_numeric_schemas(layout), text] if numbers else [text]

    frames, spans, line = [], [], layout.first_line
    skipped = _rows_among_comments(b"\n".join(head.split(b"\n", line - 1)[:-1]), layout)
    for block, frame in _with_clean_rows(head.split(b"\n", line - 1)[-1], blocks, layout, schemas):
        if frame is None:
            limits.check_shape(line + block.count(b"\n"), layout.width)
            frame, span = _read_untidy(block, layout, line, limits)
            skipped += _rows_among_comments(block, layout)
            frame = _cast_if_possible(frame, schemas[0])
            line += block.count(b"\n")
        else:
            span = Span(range(line, line + frame.height))
            line += frame.height
        limits.check_shape(line - layout.first_line, frame.width)
        frames.append(frame)
        spans.append(span)
    frame = pl.concat(frames, how="diagonal_relaxed")
    headings = layout.headings + ("",) * (frame.width - len(layout.headings))
    table = tidied(Table.of(frame, headings, *spans), limits, titles=layout.titles)
    if skipped:
        cause = f"Ignored {counted(len(skipped), 'row')} with # in front: {listed(skipped)}."
        return table.noting(f"{cause} Put quotes around a name that begins with #.")
    return table


def _rows_among_comments(block: bytes, layout: Layout) -> list[str]:
    """The comments that have the shape of a row, as `#tag.jpg,3.2` has."""
    comments = COMMENT.finditer(block.decode(errors="replace")) if b"#" in block else ()
    lines = [comment[0].strip() for comment in comments]
    separator = None if layout.separator == SPACES else layout.separator
    rows = {line: line[1:].split(separator) for line in lines if re.match(r"#\w", line)}
    return [line for line, row in rows.items() if len(row) == layout.width and tuple(row) != layout.headings]


def _blocks(stream: IO[bytes], encoding: str, limits: Limits) -> Iterator[bytes]:
    """Whole lines, as UTF-8."""
    start = stream.read(FIRST_BLOCK)
    stream.seek(0)
    source: IO[Any] = stream
    if encoding not in ("ascii", "utf_8") or b"\n" not in start:
        source = io.TextIOWrapper(stream, encoding, errors="replace")
    size = FIRST_BLOCK
    with source:
        while chunk := source.read(size) + source.readline(limits.line_bytes + 1):
            block = chunk.encode() if isinstance(chunk, str) else chunk
            if b"\0" in block:
                raise Rejected(Problem(NOT_TEXT))
            _check_line_lengths(block, limits.line_bytes)
            limits.check_unpacked(stream.tell())
            yield block
            size = BLOCK


def _with_clean_rows(
    block: bytes, later: Iterator[bytes], layout: Layout, schemas: Sequence[Schema]
) -> Iterator[tuple[bytes, pl.DataFrame | None]]:
    """Two blocks are parsed at a time, as one alone leaves cores waiting."""
    with ThreadPoolExecutor(2) as pool:
        parsing = pool.submit(_read_clean, block, layout, schemas)
        for following in later:
            parsed, parsing = parsing, pool.submit(_read_clean, following, layout, schemas)
            yield block, (frame := parsed.result())
            block = following
            # Once a column holds text, such as FAIL, numbers in later blocks would only be printed again.
            while frame is not None and any(frame.schema == schema for schema in schemas[1:]):
                schemas = schemas[1:]
        yield block, parsing.result()


def _check_line_lengths(block: bytes, limit: int) -> None:
    start = 0
    while len(block) - start > limit:
        start = block.rfind(b"\n", start, start + limit + 1) + 1
        if not start:
            message = (
                f"A line is longer than {megabytes(limit)}, which is the limit. Write one row to a line."
            )
            raise Rejected(Problem(message))


def _numeric_schemas(layout: Layout) -> tuple[Schema, Schema]:
    """With every column of numbers typed, and with only those of whole numbers."""

    def dtype(cells: Sequence[str]) -> type[pl.DataType]:
        is_padded = any(re.fullmatch(r"0\d+", cell) for cell in cells)
        if is_padded or may_mark_thousands(pl.Series(cells, dtype=pl.String)):
            return pl.String
        if all(re.fullmatch(r"-?\d{1,18}", cell) for cell in cells):
            return pl.Int64
        return (
            pl.Float64 if all(re.fullmatch(r"-?\d{1,15}(\.\d*)?(e[-+]\d+)?", c) for c in cells) else pl.String
        )

    columns = [[row[place] for row in layout.sample if place < len(row)] for place in range(layout.width)]
    typed = {str(place): dtype(cells) for place, cells in enumerate(columns)}
    return typed, {name: pl.Int64 if kind is pl.Int64 else pl.String for name, kind in typed.items()}


def _read_clean(block: bytes, layout: Layout, schemas: Sequence[Schema]) -> pl.DataFrame | None:
    """One row for each line; None where the block needs more care than that."""
    spaced = layout.separator == SPACES
    has_comments = (b"#" in block or b"`" in block) and re.search(rb"\n[ \t]*[#`]", b"\n" + block)
    has_annotations = b"=" in block and b"(" in block
    is_quoted = b'"' in block
    has_padded_quotes = is_quoted and not spaced and b' "' in block
    if has_comments or has_annotations or has_padded_quotes or (spaced and (b"\t" in block or b"[" in block)):
        return None
    for schema in schemas:
        try:
            frame = pl.read_csv(block, has_header=False, separator=layout.separator, schema=schema)
        except pl.exceptions.PolarsError:
            continue
        if is_quoted and frame.height != block.count(b"\n") + (not block.endswith(b"\n")):
            return None
        if spaced and any(column.has_nulls() for column in frame):
            return None
        if pl.String not in schema.values():
            return frame
        is_plain = block.isascii() and not any(mark in block for mark in (b" ", b"\t", b"\r"))
        return frame if is_plain and not is_quoted else trimmed(frame)
    return None


def _read_untidy(block: bytes, layout: Layout, first_line: int, limits: Limits) -> tuple[pl.DataFrame, Span]:
    numbered = list(split_rows(decode(block).split("\n"), layout.separator, first_line=first_line))
    # Lists such as LFW's have rows of two lengths, but one long row among many is a slip.
    lengths = Counter(length(row) for _, row in numbered if len(row) > layout.width)
    width = max([layout.width, *(size for size, count in lengths.items() if 10 * count > len(numbered))])
    limits.check_shape(len(numbered), width)
    for number, row in numbered:
        if len(row) > layout.width:
            _check_long_row(row, number, layout, width)
    columns = zip_longest(*(row[:width] for _, row in numbered), fillvalue="")
    cells = zip_longest(map(str, range(width)), columns, fillvalue=("",) * len(numbered))
    frame = pl.DataFrame([pl.Series(str(name), column, pl.String) for name, column in cells])
    return trimmed(frame), Span(np.array([number for number, _ in numbered], np.int64))


def _check_long_row(row: Row, number: int, layout: Layout, width: int) -> None:
    size = length(row)
    is_split_number = layout.separator == "," and re.fullmatch(r"-?\d+ \d+", " ".join(row[size - 2 : size]))
    if size > layout.width and is_split_number:
        remedy = "If its numbers have decimal commas, write points or separate the cells with semicolons."
    elif size > width:
        remedy = "Remove the extra cells, or put quotes around text that holds the separator."
    else:
        return
    raise Rejected(
        Problem(f"This row has {size:,} cells where {layout.width:,} are expected. {remedy}", number)
    )


def _cast_if_possible(frame: pl.DataFrame, schema: Schema) -> pl.DataFrame:
    """One untidy block should not turn a whole column of numbers into text."""
    try:
        return frame.with_columns(pl.col(name).cast(dtype) for name, dtype in schema.items())
    except pl.exceptions.InvalidOperationError:
        return frame
