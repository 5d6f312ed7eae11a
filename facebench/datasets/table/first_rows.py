"""The first rows of an organiser's table, by which they can say which column is which."""

from collections.abc import Sequence
from pathlib import Path

from facebench.datasets.registry import KINDS_WITH_HEADINGS
from facebench.datasets.sources import find_sources, only_one
from facebench.datasets.table.protocol import TABLE_FILE
from facebench.tables.problems import Question, Rejected


def first_rows(kind: str, paths: Sequence[Path]) -> Question | None:
    """None where the kind's columns are fixed, or the files hold no one table."""
    if kind not in KINDS_WITH_HEADINGS:
        return None
    try:
        return (
            only_one(find_sources(paths), TABLE_FILE, "a table").table().shown_with(Question("headings", ()))
        )
    except Rejected:
        return None
