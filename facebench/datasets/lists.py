"""The plain lists that datasets ship as: a few fields on each line, not always as many."""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar

from facebench.datasets.sources import Source
from facebench.tables.problems import Rejected, quoted

# A line's number, from 1, and its fields.
Line = tuple[int, list[str]]
T = TypeVar("T")

SEPARATORS = str.maketrans(dict.fromkeys(',;"|\0', " "))
MOST_HEADING_LINES = 10


def split_lines(source: Source, text: str, *, start: str) -> list[Line]:
    """The lines from the first that begins like `start`, without blank lines and comments.

    What stands above it is a title or a header. `start` is matched against fields joined by spaces.
    """
    split = map(str.split, text.translate(SEPARATORS).splitlines())
    lines = [line for line in enumerate(split, 1) if line[1] and line[1][0][0] != "#"]
    if not lines:
        raise source.rejected("The list is empty.")
    for place, (_, fields) in enumerate(lines[:MOST_HEADING_LINES]):
        if re.match(start, " ".join(fields), re.IGNORECASE):
            return lines[place:]
    return lines


def malformed(source: Source, line: Line, expected: str) -> Rejected:
    number, fields = line
    return source.rejected(f"Expected {expected}, but found {quoted(' '.join(fields))}.", number)


def read_one(copies: Sequence[Source], parse: Callable[[Source], T]) -> T | None:
    """The list, if it is there. It may be there twice, as a zip beside its unpacked folder is."""
    if not copies:
        return None
    first = parse(copies[0])
    for copy in copies[1:]:
        if parse(copy) != first:
            raise copy.rejected(f"This list and {copies[0].path} have one job but differ. Name only one.")
    return first
