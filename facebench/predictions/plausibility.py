"""Mistakes that only the labels reveal. Telling of them leaks, so these serve open protocols alone."""

import math
from collections.abc import Callable

import numpy as np
import numpy.typing as npt

from facebench.datasets.truth import Truth
from facebench.metrics.roc import Roc
from facebench.predictions.format import Answers, Predictions
from facebench.predictions.polarity import PLURALS, polarity_of
from facebench.predictions.scores import thinned
from facebench.tables.problems import Problem, Question, Rejected, Unclear, counted, listed, quoted

Rows = slice | npt.NDArray[np.bool_]
# Of some rows: a gain that is 0 by chance and 1 at best, and its standard error by chance.
Gain = Callable[[Rows], tuple[float, float]]
ALL = slice(None)
# Where nothing can be told from the rows.
UNKNOWN = 0.0, math.inf
BACKWARDS = "higher or lower scores really mean more alike"
BY_ID = "Give each row its id (in Python, pass a dict by id) and each column its heading."


def check_labels(predictions: Predictions, labels: Answers, *, tolerance: float = 0) -> None:
    for heading, theirs in predictions.labels.items():
        if wrong := int(np.count_nonzero(np.abs(theirs - labels) > tolerance)):
            raise Rejected(
                Problem(
                    f"Its column of labels, {quoted(heading)}, disagrees with the truth in "
                    f"{counted(wrong, 'row')}: the rows are in another order, or for another protocol. Name "
                    "each row's trial by its id or its images. If the column is not the truth, remove it."
                )
            )


def copy_notes(answers: Answers, labels: Answers) -> tuple[str, ...]:
    if np.array_equal(thinned(answers), thinned(labels)) and np.array_equal(answers, labels):
        return ("The answers equal the labels in every row. Check that they are the model's.",)
    return ()


def check_order(predictions: Predictions, truth: Truth, gain_of: Gain) -> None:
    """A file that goes by order must beat chance: as a whole, and in no fold fall far behind another."""
    if not predictions.by_position:
        return
    gain, error = gain_of(ALL)
    if math.isfinite(error) and not gain > min(3 * error, 0.5):
        raise Rejected(
            Problem(
                "The answers go by order alone and do no better than chance, so they are probably in "
                f"another order than trials.csv. {BY_ID} Then even an untrained model is scored."
            )
        )
    if "fold" not in truth.table:
        return
    folds = truth.table["fold"].to_numpy()
    gains = {fold: gain_of(folds == fold) for fold in np.unique(folds).tolist()}
    best, best_error = max(gains.values(), key=lambda each: each[0] - 2 * each[1])
    lost = [
        fold
        for fold, (gain, error) in gains.items()
        if gain < 2 * error and _fisher(best) - _fisher(gain) > 5 * math.hypot(error, best_error)
    ]
    if lost:
        raise Rejected(
            Problem(
                f"The answers go by order alone, and do no better than chance in "
                f"{counted(len(lost), 'fold')} ({listed(lost)}) but well in another. A row was probably "
                f"skipped, or folds are out of order. {BY_ID}"
            )
        )


def _fisher(gain: float) -> float:
    """Fisher's transformation, after which the standard error hardly depends on the gain."""
    return math.atanh(min(max(gain, 0), 0.95))


def check_correlation(predictions: Predictions, truth: Truth, answers: Answers, labels: Answers) -> None:
    def gain_of(rows: Rows) -> tuple[float, float]:
        ours, theirs = labels[rows], answers[rows]
        if np.ptp(ours) == 0:
            return UNKNOWN
        gain = float(np.corrcoef(theirs / np.abs(theirs).max(), ours)[0, 1]) if np.ptp(theirs) else 0.0
        return gain, 1 / math.sqrt(len(ours))

    check_order(predictions, truth, gain_of)


def check_direction(predictions: Predictions, truth: Truth, is_genuine: npt.NDArray[np.bool_]) -> None:
    """Scores that plainly run backwards, or that go by order and tell nothing."""

    def gain_of(rows: Rows) -> tuple[float, float]:
        scores, same = predictions.values[rows].ravel(), is_genuine[rows].ravel()
        genuine, impostor = thinned(scores[same]), thinned(scores)[~thinned(same)]
        genuine, impostor = genuine[np.isfinite(genuine)], impostor[np.isfinite(impostor)]
        if not (pairs := len(genuine) * len(impostor)):
            return UNKNOWN
        gain = 2 * Roc.of(np.sort(genuine), np.sort(impostor)).auc() - 1
        return gain, math.sqrt((len(genuine) + len(impostor) + 1) / (3 * pairs))

    gain, error = gain_of(ALL)
    if gain < -min(max(4 * error, 0.1), 0.9):
        raise _backwards(predictions)
    check_order(predictions, truth, gain_of)


def _backwards(predictions: Predictions) -> Rejected:
    assert predictions.read_as
    column, is_distance = predictions.read_as.column, predictions.read_as.polarity == "distance"
    read, way, meant = (
        ("distances", "higher", "similarity") if is_distance else ("similarities", "lower", "distance")
    )
    cause = f"The scores run backwards: they were read as {read}, but the same person's images score {way}."
    if polarity_of(column or ""):
        return Rejected(Problem(f"{cause} Rename the column {quoted(column)} to `{meant}`."))
    remedy = f"Say that the scores are {PLURALS[meant]}."
    return Unclear(Problem(f"{cause} {remedy}"), question=Question("polarity", (meant,)))
