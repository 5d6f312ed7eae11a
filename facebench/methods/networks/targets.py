"""Each task's labels as the rows of numbers that a model learns, and its estimates of them as answers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

from facebench.methods.method import Floats, Fold

# Ridge regression can give a share below 0, and a share of 0 has no finite KL divergence.
LEAST_SHARE = 1e-3


@dataclass(frozen=True, eq=False)
class Targets:
    # One row for each training row.
    values: Floats
    answers: Callable[[Floats], npt.NDArray[Any]]
    # True where a row holds shares that sum to 1.
    are_shares: bool
    # The size of 1 in the labels' own unit.
    unit: float = 1


def _ratings(fold: Fold) -> Targets:
    labels = fold.train["label"].to_numpy()
    mean, deviation = float(labels.mean()), float(labels.std())
    standard = (labels[:, None] - mean) / (deviation or 1)
    return Targets(standard, lambda rows: mean + deviation * rows[:, 0], are_shares=False, unit=deviation)


def _classes(fold: Fold) -> Targets:
    labels = fold.train["label"].to_numpy()
    # The protocol's own list would tell of classes that only the test rows have.
    classes = np.unique(labels).astype(str)
    one_hot = (labels[:, None] == classes).astype(np.float64)
    return Targets(one_hot, lambda rows: classes[rows.argmax(axis=1)], are_shares=True)


def _distributions(fold: Fold) -> Targets:
    def shares(rows: Floats) -> Floats:
        positive = rows.clip(LEAST_SHARE)
        return np.asarray(positive / positive.sum(axis=1, keepdims=True))

    return Targets(fold.train["label"].to_numpy(), shares, are_shares=True)


TARGETS = {"regression": _ratings, "classification": _classes, "distribution": _distributions}
