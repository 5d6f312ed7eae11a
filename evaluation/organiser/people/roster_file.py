"""Reads the usernames of a roster. A name is taken whole or refused, and never cut at a space or a comma."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from django.core.exceptions import ValidationError

from benchmark.accounts.models import User
from facebench.tables.limits import Limits
from facebench.tables.problems import Problem, Rejected, listed, quoted
from facebench.tables.read import read_table
from facebench.tables.table import Table, plain_name

MOST_PEOPLE = 300
LIMITS = Limits.for_answers(MOST_PEOPLE)
HEADINGS = ("username", "user_name", "usernames")
SHOWN_FAULTS = 5
RULE = "A username has up to 150 letters, digits and the marks . _ - + @, as `anna.smith` has."


def read_roster(path: Path) -> list[str]:
    table = _table(path)
    if table.frame.height > MOST_PEOPLE:
        raise Rejected(Problem(f"A roster holds at most {MOST_PEOPLE} people. Upload it in parts."))
    names = list(map(User.normalize_username, table.frame[_column(table)].cast(str).fill_null("")))
    faults = list(_split_rows(table)) or list(faults_of(names))
    if faults:
        raise Rejected(*(table.problem(row, cause) for row, cause in faults[:SHOWN_FAULTS]), Problem(RULE))
    return names


def faults_of(names: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Each wrong name's place, and what is wrong with it."""
    seen = set()
    for place, name in enumerate(names):
        if not name:
            yield place, "The username is missing."
        elif len(name.split()) > 1:
            yield place, f"{quoted(name)} has a space. It looks like a full name, and is no username."
        elif name.casefold() in seen:
            yield place, f"{quoted(name)} is on the roster twice."
        else:
            try:
                User._meta.get_field("username").clean(name, None)
            except ValidationError:
                yield place, f"{quoted(name)} is no username."
        seen.add(name.casefold())


def _table(path: Path) -> Table:
    """Under a header of one heading, nothing in a line separates cells."""
    lines = _headed(read_table(path, name=path.name, limits=LIMITS, whole_lines=True))
    if _has_column(lines) and not re.search(r"[,;|\t]", lines.headings[0]):
        return lines
    table = _headed(read_table(path, name=path.name, limits=LIMITS))
    return table if _has_column(table) else lines


def _headed(table: Table) -> Table:
    """Among rows that are all text, only the heading's own name tells the header."""
    if not _has_column(table):
        for row, cells in enumerate(table.frame.head(SHOWN_FAULTS).rows()):
            if any(plain_name(str(cell)) in HEADINGS for cell in cells):
                above = table.frame.with_row_index("#")["#"] < row
                return table.without(above).with_first_row_as_header()
    return table


def _has_column(table: Table) -> bool:
    return any(name in table.frame for name in HEADINGS)


def _column(table: Table) -> str:
    named = [name for name in table.frame.columns if plain_name(table.heading(name)) in HEADINGS]
    if len(named) > 1:
        raise Rejected(Problem("The roster has several columns of usernames. Keep one."))
    if named and table.frame.height:
        return named[0]
    if named:
        raise Rejected(Problem("The roster names nobody."))
    first = [each for each in table.headings if each] or [str(cell) for cell in table.frame.row(0) if cell]
    cause = f"The roster needs a column headed `username`, and its first line has {listed(first)}."
    raise Rejected(Problem(f"{cause} {RULE}"))


def _split_rows(table: Table) -> Iterator[tuple[int, str]]:
    """Rows with a cell under no heading, as `Smith, Anna` makes. A first column may number the rows."""
    unheaded = [name for name in table.frame.columns if not table.heading(name)]
    first = table.frame.to_series(0)
    if first.name in unheaded and first.cast(str).str.contains(r"^\d+$").all():
        unheaded.remove(first.name)
    for row, cells in enumerate(table.frame.rows(named=True)):
        if any(cells[name] is not None for name in unheaded):
            line = listed([str(cell) for cell in cells.values() if cell is not None])
            yield row, f"The cells {line} are more than the header names. Is this a full name?"
