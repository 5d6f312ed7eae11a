"""Columns of numbers, and what the numbers mean."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from facebench.datasets.truth import Trials
from facebench.predictions.columns import DISTANCE_WORDS, SIMILARITY_WORDS, Column
from facebench.predictions.format import Answers, Options, Polarity
from facebench.predictions.lookup import ABSENT
from facebench.predictions.names import Names
from facebench.tables.cells import to_numbers
from facebench.tables.problems import Problem, Rejected, counted, listed, quoted
from facebench.tables.table import Table

FAIL_REMEDY = "Write FAIL where no face was found."
# Beyond this, squares and sums overflow.
LARGEST = 1e100


def read_numbers(table: Table, column: Column, *, may_fail: bool = False) -> pl.Series:
    """Finite numbers in the order of the file; with `may_fail`, null for FAIL."""
    values = to_numbers(column.cells)
    usable = values.is_between(-LARGEST, LARGEST).fill_null(False)
    if usable.all():
        return values
    rows = (~usable).arg_true()
    if may_fail:
        rows = rows.filter(column.cells.gather(rows).cast(pl.String).str.to_uppercase().ne_missing("FAIL"))
    if rows.is_empty():
        return values
    cell = column.cells[rows[0]]
    cause = "the cell is empty" if cell is None else f"{quoted(cell)} is not a usable number"
    others = f" (and so in {counted(len(rows) - 1, 'more row')})" if len(rows) > 1 else ""
    remedy = FAIL_REMEDY if may_fail else "Give every trial a finite number."
    raise Rejected(table.problem(rows[0], f"In column {quoted(column)}, {cause}{others}. {remedy}"))


def stated_polarity(columns: Sequence[Column], trials: Trials, options: Options) -> Polarity | None:
    """By the submitter, else by the columns' names. `cosine` says nothing: it is used for both."""
    words = set.intersection(*(column.words for column in columns)) if columns else set()
    named: list[Polarity] = []
    if words & DISTANCE_WORDS:
        named.append("distance")
    if words & SIMILARITY_WORDS:
        named.append("similarity")
    polarity = options.polarity or (named[0] if len(named) == 1 else None)
    if polarity is None and trials.sealed:
        raise Rejected(
            Problem(
                "Say whether higher or lower scores mean more alike: choose the polarity when you submit, "
                "or name the column `similarity` or `distance`."
            )
        )
    return polarity


def polarity_notes(polarity: Polarity | None, options: Options) -> tuple[str, ...]:
    is_by_name = polarity == "distance" and options.polarity is None
    return ("Read the scores as distances, as their column's name says.",) if is_by_name else ()


def as_similarities(scores: Answers, polarity: Polarity | None) -> Answers:
    """Higher is more alike, and FAIL is below every score."""
    similarities = -scores if polarity == "distance" else scores
    return np.where(np.isnan(similarities), -np.inf, similarities) if np.isnan(scores.min()) else similarities


def columns_by_heading(columns: Sequence[Column], names: Names) -> list[Column | None]:
    """For each name, the column that it heads, perhaps after a word as in `p_3`."""
    headings = pl.Series([column.heading for column in columns], dtype=pl.String)
    if headings.is_empty():
        return [None] * len(names.known)
    places = names.find(headings)
    if np.count_nonzero(places != ABSENT) < len(names.known):
        places = np.where(places == ABSENT, names.find(headings.str.replace(r"^[A-Za-z]+[_ -]?", "")), places)
    headed: list[Column | None] = [None] * len(names.known)
    for column, place in zip(columns, places, strict=True):
        if place != ABSENT:
            if headed[place]:
                raise Rejected(
                    Problem(f"The columns {listed([headed[place], column])} mean the same. Keep only one.")
                )
            headed[place] = column
    return headed


def are_in_order(columns: Sequence[Column]) -> bool:
    """Whether the headings say no more than the order does: none, all alike, or `0`, `1`, `2`."""
    stems = {re.sub(r"\d+$", "", column.heading) for column in columns}
    numbers = ["".join(re.findall(r"\d+$", column.heading)) for column in columns]
    counts = [str(place) for place in range(len(columns) + 1)]
    return len(stems) == 1 and (
        len(set(numbers)) == 1 or numbers == counts[:-1] or (numbers == counts[1:] and stems != {""})
    )
