"""JSON and JSON Lines."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from facebench.tables.arrays import longest
from facebench.tables.cells import trimmed
from facebench.tables.grid import is_heading
from facebench.tables.limits import Limits
from facebench.tables.problems import Problem, Rejected, listed
from facebench.tables.table import Span, Table

# Objects become tuples of pairs, so that a repeated key is seen; numbers stay as they were written.
DECODER = json.JSONDecoder(object_pairs_hook=tuple, parse_int=str, parse_float=str, parse_constant=str)
FOLD = re.compile(r"(fold|split)[_ -]?\d+", re.IGNORECASE)
# Space, remarks and Markdown fences around the values.
GAP = re.compile(r"(?:\s+|(?:#|//|```).*)*+")


def is_json(start: str) -> bool:
    """A line such as `[3.2]` is a printed array rather than JSON, unless it is the only line."""
    first, _, rest = GAP.sub("", start, count=1).partition("\n")
    if not first.startswith("["):
        return first.startswith("{")
    if re.match(r'\[\s*["{]', first):
        return True
    if re.match(r"\[+\s*[-\d.e+]+\s+[-\d]|\[[A-Za-z]", first):
        return False
    return first.count("[") > first.count("]") or not rest.strip()


def read_json(text: str, limits: Limits) -> Table:
    values, lines = _values(text, limits)
    if len(values) > 1:
        return _table(values, limits, Span(np.array(lines, np.int64)))
    ignored: list[str] = []
    table = _table(_records(values[0], "", ignored), limits)
    return table.noting(f"Ignored {listed(ignored)}.") if ignored else table


def _values(text: str, limits: Limits) -> tuple[list[Any], list[int]]:
    """Each value at the top level, and the line on which it starts."""
    values, lines = [], []
    start, end, line = 0, 0, 1
    while gap := GAP.match(text, end):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        if start == len(text):
            break
        try:
            value, end = DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            message = f"This is not valid JSON ({error.msg}). If the file was cut short, save it again."
            raise Rejected(Problem(message, error.lineno)) from None
        values.append(value)
        lines.append(line)
        limits.check_shape(len(values), 1)
    return values, lines


def _records(value: Any, heading: str, ignored: list[str]) -> list[Any]:
    """One value for each row of the table that `value` spells, by row or by column."""
    if isinstance(value, list):
        return [((heading, item),) for item in value]
    nested = {key: item for key, item in value if isinstance(item, list | tuple)}
    if nested and len(nested) == len(value) and all(map(FOLD.fullmatch, nested)):
        return [record for item in nested.values() for record in _records(item, heading, ignored)]
    if isinstance(nested.get("columns"), list) and isinstance(nested.get("data"), list):
        return [tuple(zip(map(str, nested["columns"]), row, strict=True)) for row in nested["data"]]
    by_column = any(map(is_heading, nested)) or (len(value) < 20 and len(nested) < max(2, len(value)))
    if not nested or not by_column:
        return [(("", key), (heading, item)) for key, item in value]

    columns = longest(nested)
    ignored += [key for key, _ in value if key not in columns]
    if len(columns) == 1:
        [(key, item)] = columns.items()
        return _records(item, key, ignored)
    if all(isinstance(item, list) for item in columns.values()):
        return [tuple(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    by_key = {name: dict(item) for name, item in columns.items()}
    keys = [key for key, _ in next(iter(columns.values()))]
    return [(("", key), *((name, cells.get(key)) for name, cells in by_key.items())) for key in keys]


def _cells(value: Any, heading: str) -> Iterator[tuple[str, str | None]]:
    if isinstance(value, tuple):
        for key, item in value:
            yield from _cells(item, key)
    elif isinstance(value, list):
        for item in value:
            yield from _cells(item, heading)
    else:
        yield heading, None if value is None else str(value)


def _table(records: Sequence[Any], limits: Limits, *spans: Span) -> Table:
    limits.check_shape(len(records), 1)
    columns: dict[tuple[str, int], list[str | None]] = {}
    for row, record in enumerate(records):
        seen: Counter[str] = Counter()
        for heading, cell in _cells(record, ""):
            seen[heading] += 1
            key = heading, seen[heading]
            if key not in columns:
                limits.check_shape(len(records), len(columns) + 1)
                columns[key] = [None] * len(records)
            columns[key][row] = cell
    frame = pl.DataFrame(
        [pl.Series(str(place), cells, pl.String) for place, cells in enumerate(columns.values())]
    )
    return Table.of(trimmed(frame), [heading for heading, _ in columns], *spans)
