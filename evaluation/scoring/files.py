"""A prediction file to its answers, and to its result."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType

from benchmark.datasets.truth import Trials, Truth
from benchmark.tables.read import read_table
from evaluation.predictions.limits import limits_for
from evaluation.predictions.reader import Options, Predictions
from evaluation.scoring.registry import TASKS
from evaluation.scoring.result import Result

# The dataset's other open protocols, by slug. They are loaded only to explain a rejection.
Siblings = Mapping[str, Callable[[], Trials]]
NO_SIBLINGS: Siblings = MappingProxyType({})


def check_file(
    path: Path, trials: Trials, *, name: str, options: Options, siblings: Siblings = NO_SIBLINGS
) -> Predictions:
    """The file's answers, checked for format alone."""
    table = read_table(path, name=name, limits=limits_for(trials.table.height, trials.brief))
    return TASKS[trials.brief.task].reader.read(table, trials, options)


def read_file(
    path: Path, truth: Truth, *, sealed: bool, name: str, options: Options, siblings: Siblings = NO_SIBLINGS
) -> Predictions:
    """The file's answers. On an open protocol they must also be plausible beside the labels."""
    predictions = check_file(path, truth.trials(sealed=sealed), name=name, options=options, siblings=siblings)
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
