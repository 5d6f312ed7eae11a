"""A prediction file to its answers, and to its result."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType
from weakref import WeakKeyDictionary

import polars as pl

from benchmark.datasets.truth import Trials, Truth
from benchmark.tables.grid import is_number
from benchmark.tables.problems import Problem, Rejected
from benchmark.tables.read import read_table
from benchmark.tables.table import Table
from evaluation.predictions.alignment import align
from evaluation.predictions.keys import Mismatch
from evaluation.predictions.limits import limits_for
from evaluation.predictions.reader import Options, Predictions
from evaluation.scoring.registry import TASKS
from evaluation.scoring.result import Result

# The dataset's other open protocols, by slug. They are loaded only to explain a rejection.
Siblings = Mapping[str, Callable[[], Trials]]
NO_SIBLINGS: Siblings = MappingProxyType({})

# A warm worker keeps its truths, and with the same trials their index is kept too.
_issued: WeakKeyDictionary[Truth, dict[bool, Trials]] = WeakKeyDictionary()


def check_file(
    path: Path, trials: Trials, *, name: str, options: Options, siblings: Siblings = NO_SIBLINGS
) -> Predictions:
    """The file's answers, checked for format alone."""
    limits = limits_for(trials.table.height, trials.brief)
    table = read_table(path, name=name, limits=limits, numbers=not _has_numerals_as_text(trials))
    reader = TASKS[trials.brief.task].reader
    try:
        return reader.read(table, trials, options)
    except Mismatch as mismatch:
        guess = () if trials.sealed else _guess(table, trials, options, siblings)
        raise Rejected(*mismatch.problems, *guess) from None
    except pl.exceptions.PanicException as panic:
        raise Rejected(Problem("The file holds values that cannot be read. Save it as CSV.")) from panic


def read_file(
    path: Path, truth: Truth, *, sealed: bool, name: str, options: Options, siblings: Siblings = NO_SIBLINGS
) -> Predictions:
    """The file's answers. On an open protocol they must also be plausible beside the labels."""
    issued = _issued.setdefault(truth, {})
    if sealed not in issued:
        issued[sealed] = truth.trials(sealed=sealed)
    predictions = check_file(path, issued[sealed], name=name, options=options, siblings=siblings)
    if not sealed:
        TASKS[truth.brief.task].reader.vet(predictions, truth)
    return predictions


def score_file(
    path: Path, truth: Truth, *, name: str, options: Options, siblings: Siblings = NO_SIBLINGS
) -> Result:
    """The result under the open rules, on all rows."""
    predictions = read_file(path, truth, sealed=False, name=name, options=options, siblings=siblings)
    result = TASKS[truth.brief.task].score(predictions.values, truth)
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
