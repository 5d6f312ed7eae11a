"""Thresholds that maximise accuracy. A pair is accepted at or above its threshold; -inf never is."""

from collections.abc import Iterable

import numpy as np

from facebench.metrics.estimate import Bools, Floats, Ints

ACCEPT_ALL = float(np.finfo(np.float64).min)
REJECT_ALL = float("inf")
# In float32, 1 minus a cosine can fall this far below 0.
ROUNDING = 1e-6


def fit_thresholds(scores: Floats, genuine: Bools, trainings: Iterable[Bools]) -> list[float]:
    """For each choice of training pairs, the lower median of the best candidates."""
    order = np.argsort(scores)[np.count_nonzero(scores == -np.inf) :]
    scores, steps = scores[order], np.where(genuine[order], -1, 1)
    choices = (np.flatnonzero(training.take(order)) for training in trainings)
    return [_fit(scores.take(chosen), steps.take(chosen)) for chosen in choices]


def _fit(ascending: Floats, steps: Ints) -> float:
    # Candidate i rejects the i lowest scores, and gains one for each impostor among them.
    gains = np.zeros(len(steps) + 1, np.int64)
    steps.cumsum(out=gains[1:])
    # No threshold parts equal scores, so such a candidate falls below the first.
    gains[1:-1][ascending[1:] == ascending[:-1]] = -1
    best = np.flatnonzero(gains == gains.max())
    rejected = best[(len(best) - 1) // 2]
    if rejected == 0:
        return ACCEPT_ALL
    if rejected == len(ascending):
        return REJECT_ALL
    below, above = ascending[rejected - 1 : rejected + 1]
    # Between neighbouring floats the midpoint can round down to the score that it must reject.
    return float(max(below / 2 + above / 2, np.nextafter(below, above)))


def grid_of(scores: Floats) -> Floats:
    """In steps of 0.01: distances from 4 to 0 where no score is positive, else similarities from -1 to 1."""
    return np.arange(-399, 1) / 100 if scores.max() <= ROUNDING else np.arange(-100, 101) / 100


def grid_thresholds(scores: Floats, genuine: Bools, trainings: Iterable[Bools]) -> list[float]:
    """What common scripts fit instead: the strictest of the best thresholds on a grid."""
    # These scripts accept strictly above the threshold.
    grid = np.nextafter(grid_of(scores), np.inf)
    passed = grid.searchsorted(scores, side="right")
    gains = np.where(genuine, 1.0, -1.0)
    accepted = (np.bincount(passed, gains * chosen, len(grid) + 1)[:0:-1] for chosen in trainings)
    return [float(grid[-1 - steps.cumsum().argmax()]) for steps in accepted]
