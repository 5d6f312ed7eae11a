"""A metric's value with its influence function: each trial's part in its sampling error."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

Floats = npt.NDArray[np.float64]
Ints = npt.NDArray[np.integer[Any]]
Bools = npt.NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Estimate:
    value: float
    # The derivative of the value by each trial's weight. The amounts sum to zero.
    influence: Floats


@dataclass(frozen=True)
class Undefined:
    reason: str


def normalised(numbers: Floats) -> tuple[Floats, int]:
    """The numbers over a power of two, and its exponent: exact, and safe to sum and to square."""
    largest = np.maximum(numbers.max(initial=0), -numbers.min(initial=0))
    exponent = max(int(np.frexp(largest)[1]), sys.float_info.min_exp)
    return numbers * 2.0**-exponent, exponent


def average(numbers: Floats) -> float:
    """The mean, to the last bit the same in any order."""
    scaled, exponent = normalised(numbers)
    scaled.sort()
    return float(np.ldexp(scaled.mean(), exponent))


def mean(numbers: Floats) -> Estimate:
    value = average(numbers)
    return Estimate(value, numbers / len(numbers) - value / len(numbers))


def rate(hits: Bools) -> Estimate:
    value = int(np.count_nonzero(hits)) / len(hits)
    return Estimate(value, (hits - value) / len(hits))


def standard_error(numbers: Floats) -> float:
    scaled, exponent = normalised(numbers)
    return float(np.ldexp(scaled.std(ddof=1) / np.sqrt(len(numbers)), exponent))


def mean_of_folds(folds: Sequence[Estimate]) -> Estimate:
    """The plain mean, with the folds' trials one after another.

    A fold's distance from the mean counts as error too: where folds hold different subjects, leaving it
    out would hide the variation between those subjects.
    """
    value = average(np.array([fold.value for fold in folds]))
    parts = [fold.influence + (fold.value - value) / len(fold.influence) for fold in folds]
    return Estimate(value, np.concatenate(parts) / len(folds))
