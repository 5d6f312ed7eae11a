"""Columns of numbers, and what can be seen to be wrong with them without any label."""

import re

import numpy as np
import polars as pl

from facebench.predictions.columns import Column
from facebench.predictions.format import Answers
from facebench.predictions.read_as import Polarity
from facebench.tables.cells import to_booleans, to_numbers
from facebench.tables.problems import Problem, Rejected, counted, quoted
from facebench.tables.table import Table

FAIL_REMEDY = "Write FAIL where no face was found."
# Beyond this, squares and sums overflow.
LARGEST = 1e100
# So many scores show how a file's scores are spread.
ENOUGH = 20_000
# How far below 0 rounding can take a distance.
ROUNDING = 1e-3


def read_numbers(table: Table, column: Column, *, may_fail: bool = False) -> pl.Series:
    """Finite numbers in the order of the file; with `may_fail`, null for FAIL."""
    values = to_numbers(column.cells)
    usable = values.is_between(-LARGEST, LARGEST).fill_null(False)
    if usable.all():
        return values
    if column.is_flags:
        return to_booleans(column.cells).cast(pl.Float64)
    rows = (~usable).arg_true()
    if may_fail:
        rows = rows.filter(column.cells.gather(rows).cast(pl.String).str.to_uppercase().ne_missing("FAIL"))
    if rows.is_empty():
        return values
    cell = column.cells[rows[0]]
    cause = "the cell is empty" if cell is None else f"{quoted(cell)} is not a usable number"
    others = f" (and so in {counted(len(rows) - 1, 'more row')})" if len(rows) > 1 else ""
    remedy = FAIL_REMEDY if may_fail else "Give every trial a finite number."
    if str(cell).endswith("%"):
        remedy = "Remove the percent signs."
    elif re.fullmatch(r"-?\d{1,3}([.,]\d{3})+", str(cell)):
        remedy = "Its mark may stand for thousands or for decimals. Write numbers with no thousands marks."
    raise Rejected(table.problem(rows[0], f"In column {quoted(column)}, {cause}{others}. {remedy}"))


def read_scores(table: Table, column: Column, polarity: Polarity) -> pl.Series:
    """Similarities or distances, with null for FAIL."""
    scores = read_numbers(table, column, may_fail=True)
    least = scores.min() if polarity == "distance" else None
    # As a distance, a marker such as -1 would be the best match of all.
    if isinstance(least, float) and least < 0 and least.is_integer():
        marked = scores == least
        if not marked.all() and (marked | (scores > -ROUNDING)).all():
            cause = f"The distance is {least:g} in {counted(int(marked.sum()), 'row')}, which is no distance."
            raise Rejected(table.problem(marked.arg_true()[0], f"{cause} {FAIL_REMEDY}"))
    return scores


def thinned(scores: Answers) -> Answers:
    # An odd step, so that alternating rows both show.
    return scores[:: len(scores) // ENOUGH | 1]


def require_spread(answers: Answers) -> None:
    """On a sealed protocol, answers that are all alike would spend a submission and rank nothing."""
    if answers.min() == answers.max():
        cause = "Every trial has the same answer."
        raise Rejected(Problem(f"{cause} Check the model, and that the right column was saved."))


def tie_notes(answers: Answers, *, sign: int = 1, remedy: str = "") -> tuple[str, ...]:
    """`sign` is -1 where the file holds the answers negated."""
    values = thinned(answers)
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    size = int(counts.sum())
    if size < 20:
        return ()
    if counts @ (counts - 1) > 0.05 * size * (size - 1) and counts.max() < 3 * np.median(counts):
        return (f"Many answers tie: they take only {counted(len(distinct), 'value')}. Save them unrounded.",)
    top = int(counts.argmax())
    if counts[top] >= max(10, size / 10):
        return (f"Many answers tie: {counts[top] / size:.0%} are exactly {sign * distinct[top] + 0:g}.",)
    for end, beside in ((0, 1), (-1, -2)):
        if counts[end] > 2 and abs(distinct[end] - distinct[beside]) > np.ptp(distinct) / 4:
            cause = f"Several answers are exactly {sign * distinct[end] + 0:g}, far from all others."
            return (f"{cause} {remedy}".strip(),)
    return ()
