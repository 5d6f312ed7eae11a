"""A prediction file to its answers, and to its result."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType
from weakref import WeakKeyDictionary

import polars as pl

from facebench.datasets.truth import Trials, Truth
from facebench.predictions.alignment import align
from facebench.predictions.format import Options, Predictions
from facebench.predictions.keys import Mismatch
from facebench.predictions.limits import limits_for
from facebench.scoring.registry import task_of
from facebench.scoring.result import Result
from facebench.tables.grid import is_number
from facebench.tables.memory import table_of
from facebench.tables.problems import Problem, Rejected
from facebench.tables.read import read_table
from facebench.tables.table import Table

# The dataset's other open protocols, by slug. They are loaded only to explain a rejection.
Siblings = Mapping[str, Callable[[], Trials]]
NO_SIBLINGS: Siblings = MappingProxyType({})

# A warm worker keeps its truths, and with the same trials their index is kept too.
_issued: WeakKeyDictionary[Truth, dict[bool, Trials]] = WeakKeyDictionary()


def check_file(
    file: object, trials: Trials, *, name: str, options: Options, siblings: Siblings = NO_SIBLINGS
) -> Predictions:
    """The answers, checked for format alone. `file` is a path, or the same data in memory."""
    limits = limits_for(trials.table.height, trials.brief)
    if isinstance(file, Path):
        table = read_table(file, name=name, limits=limits, numbers=not _has_numerals_as_text(trials))
    else:
        table = table_of(file, limits)
    try:
        return task_of(trials.brief).file_format.read(table, trials, options)
    except Mismatch as mismatch:
        guess = () if trials.sealed else _guess(table, trials, options, siblings)
        raise Rejected(*mismatch.problems, *guess) from None
    except pl.exceptions.PanicException as panic:
        raise Rejected(Problem("The file holds values that cannot be read. Save it as CSV.")) from panic


def read_file(
    file: object, truth: Truth, *, sealed: bool, name: str, options: Options, siblings: Siblings = NO_SIBLINGS
) -> Predictions:
    """The answers. On an open protocol they must also be plausible beside the labels."""
    issued = _issued.setdefault(truth, {})
    if sealed not in issued:
        issued[sealed] = truth.trials(sealed=sealed)
    predictions = check_file(file, issued[sealed], name=name, options=options, siblings=siblings)
    if not sealed:
        task_of(truth.brief).file_format.vet(predictions, truth)
    return predictions


def result_of(predictions: Predictions, truth: Truth, *, intervals: bool = True) -> Result:
    """The result under the open rules, on all rows, with the notes on the file."""
    result = task_of(truth.brief).score(predictions.values, truth, intervals=intervals)
    return replace(result, notes=predictions.notes + result.notes)


def _has_numerals_as_text(trials: Trials) -> bool:
    """Whether names such as `007` would change if they were read as numbers."""
    return any(
        isinstance(cell, str) and is_number(cell) for row in trials.table.head(20).rows() for cell in row
    )


def _guess(table: Table, trials: Trials, options: Options, siblings: Siblings) -> list[Problem]:
    """The other protocols whose trials the file's rows are."""
    fitting = []
    for slug, load in siblings.items():
        other = load()
        if other.brief.task == trials.brief.task:
            with suppress(Rejected):
                align(table, other, options)
                fitting.append(slug)
    if not fitting:
        return []
    return [
        Problem(
            f"These look like the trials of {' or '.join(fitting)}. Was the file meant for that protocol?"
        )
    ]
