"""Mistakes that only the labels reveal. Telling of them leaks, so these serve open protocols alone."""

import math

import numpy as np

from facebench.metrics.roc import Roc
from facebench.predictions.format import Answers, Predictions
from facebench.tables.problems import Problem, Rejected, counted, quoted

# So many scores of each kind settle which way a file runs.
ENOUGH = 20_000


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


def check_order(predictions: Predictions, gain: float, error: float) -> None:
    """`gain` is 0 by chance and 1 at best, and `error` is its standard error by chance."""
    if predictions.by_position and not gain > min(3 * error, 0.5):
        raise Rejected(
            Problem(
                "The file goes by order alone and does no better than chance, so it is probably in another "
                "order than trials.csv. Give each row its id, and each column its heading."
            )
        )


def check_correlation(predictions: Predictions, answers: Answers, labels: Answers) -> None:
    if predictions.by_position:
        is_constant = np.ptp(answers) == 0 or np.ptp(labels) == 0
        gain = 0.0 if is_constant else float(np.corrcoef(answers / np.abs(answers).max(), labels)[0, 1])
        check_order(predictions, gain, 1 / math.sqrt(len(labels)))


def check_direction(predictions: Predictions, genuine: Answers, impostor: Answers) -> None:
    """Scores that plainly run backwards, or that go by order and tell nothing."""
    genuine, impostor = thinned(genuine), thinned(impostor)
    genuine, impostor = genuine[np.isfinite(genuine)], np.sort(impostor[np.isfinite(impostor)])
    if len(genuine) == 0 or len(impostor) == 0:
        return
    pairs = len(genuine) * len(impostor)
    gain = 2 * Roc.of(np.sort(genuine), impostor).auc() - 1
    error = math.sqrt((len(genuine) + len(impostor) + 1) / (3 * pairs))
    if gain < -min(max(4 * error, 0.1), 0.9):
        is_distance = predictions.polarity == "distance"
        read, way, meant = (
            ("distances", "higher", "similarity") if is_distance else ("similarities", "lower", "distance")
        )
        raise Rejected(
            Problem(
                f"The scores run backwards: they were read as {read}, but the same person's images score "
                f"{way}. Set the polarity to {meant} (--{meant} on the command line)."
            )
        )
    check_order(predictions, gain, error)


def thinned(scores: Answers) -> Answers:
    return scores[:: max(1, len(scores) // ENOUGH)]
