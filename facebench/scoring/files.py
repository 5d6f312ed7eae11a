"""A prediction file to its answers, and to its result."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType
from weakref import WeakKeyDictionary

import polars as pl

from facebench.datasets.truth import Brief, Trials, Truth
from facebench.predictions.alignment import align, prepared
from facebench.predictions.format import Options, Predictions
from facebench.predictions.keys import IN_ORDER, Mismatch
from facebench.predictions.limits import limits_for
from facebench.scoring.distances import with_distances
from facebench.scoring.registry import task_of
from facebench.scoring.result import Result
from facebench.tables.grid import is_number
from facebench.tables.memory import table_of
from facebench.tables.problems import Problem, Rejected, Unclear
from facebench.tables.read import read_table
from facebench.tables.table import Table

# The dataset's other open protocols, by slug. They are loaded only to explain a rejection.
Siblings = Mapping[str, Callable[[], Trials]]
NO_SIBLINGS: Siblings = MappingProxyType({})

# A warm worker keeps its truths, and with the same trials their index is kept too.
_issued: WeakKeyDictionary[Truth, dict[bool, Trials]] = WeakKeyDictionary()


def issued_trials(truth: Truth, *, sealed: bool) -> Trials:
    issued = _issued.setdefault(truth, {})
    if sealed not in issued:
        issued[sealed] = truth.trials(sealed=sealed)
    return issued[sealed]


def check_file(
    file: object,
    trials: Trials,
    *,
    name: str,
    options: Options,
    siblings: Siblings = NO_SIBLINGS,
    truth: Truth | None = None,
) -> Predictions:
    """The answers, checked for format alone. `file` is a path, or the same data in memory.

    An open protocol's `truth` tells a column that copies the labels from the answers.
    """
    return _read(_table(file, trials, name), trials, options, siblings, truth)


def read_file(
    file: object, truth: Truth, *, sealed: bool, name: str, options: Options, siblings: Siblings = NO_SIBLINGS
) -> Predictions:
    """The answers. On an open protocol they must also be plausible beside the labels."""
    trials = issued_trials(truth, sealed=sealed)
    table = _table(file, trials, name)
    predictions = _read(table, trials, options, siblings, truth)
    if sealed:
        return predictions
    with _showing(table):
        notes = task_of(truth.brief).file_format.vet(predictions, truth)
    return replace(predictions, notes=predictions.notes + notes)


def not_checked(brief: Brief, *, sealed: bool) -> str:
    """What a check of the format leaves open."""
    doubts = ("each answer stands beside the right trial", *task_of(brief).file_format.vetted)
    later = (
        "Only the labels show that, so a submission with such a mistake is scored and spends its slot."
        if sealed
        else "A submission is tested for that against the labels."
    )
    return f"Not checked: whether {', and whether '.join(doubts)}. {later}"


def result_of(
    predictions: Predictions, truth: Truth, *, intervals: bool = True, euclidean: bool = False
) -> Result:
    """The result under the open rules, on all rows, with the notes on the file.

    `euclidean` says that the values are negated distances between embeddings.
    """
    result = task_of(truth.brief).score(predictions.values, truth, intervals=intervals)
    result = replace(result, notes=predictions.notes + result.notes, read_as=predictions.read_as)
    distances = euclidean or (predictions.read_as and predictions.read_as.polarity == "distance")
    return with_distances(result) if distances else result


def _table(file: object, trials: Trials, name: str) -> Table:
    if trials.brief.embeddings_only and trials.sealed:
        raise Rejected(
            Problem("This protocol takes only embeddings: one vector for each image of images.csv.")
        )
    limits = limits_for(trials.table.height, trials.brief)
    if not isinstance(file, Path):
        return prepared(table_of(file, limits), trials)
    numbers = not _has_numerals_as_text(trials)
    return prepared(read_table(file, name=name, limits=limits, numbers=numbers), trials)


def _read(
    table: Table, trials: Trials, options: Options, siblings: Siblings, truth: Truth | None
) -> Predictions:
    file_format = task_of(trials.brief).file_format
    try:
        with _showing(table):
            predictions = file_format.read(table, trials, options, None if trials.sealed else truth)
            if trials.sealed and predictions.by_position and not options.in_order:
                raise _unconfirmed_order(predictions)
    except Mismatch as mismatch:
        guess = () if trials.sealed else _guess(table, trials, options, siblings)
        raise Rejected(*mismatch.problems, *guess) from None
    except pl.exceptions.PanicException as panic:
        raise Rejected(Problem("The file holds values that cannot be read. Save it as CSV.")) from panic
    return predictions


@contextmanager
def _showing(table: Table) -> Iterator[None]:
    """Adds the file's first rows to a question about it."""
    try:
        yield
    except Unclear as unclear:
        raise Unclear(*unclear.problems, question=table.shown_with(unclear.question)) from None


def _unconfirmed_order(predictions: Predictions) -> Unclear:
    cause = "The rows have no ids. Give each its id, or confirm that they follow the order of trials.csv."
    if predictions.read_as and predictions.read_as.matched_by in ("id", "image"):
        cause = "The columns name nothing. Head each, or confirm that they follow the protocol's own list."
    return Unclear(Problem(f"{cause} A sealed protocol cannot tell a wrong order."), question=IN_ORDER)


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
