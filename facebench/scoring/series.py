"""Building blocks of the small tables behind the plots."""

import math
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

import numpy as np
import numpy.typing as npt

from facebench.datasets.truth import SEALED_COLUMNS, Truth
from facebench.metrics.estimate import Floats, Ints
from facebench.scoring.layout import Group
from facebench.scoring.result import Series

WORST = 10


def table(**columns: npt.NDArray[Any]) -> Series:
    """Plain lists, with floats cut to eight digits and None for what is not finite."""
    return {name: [_plain(cell) for cell in column.tolist()] for name, column in columns.items()}


def _plain(cell: Any) -> Any:
    if not isinstance(cell, float):
        return cell
    return float(f"{cell:.8g}") + 0.0 if math.isfinite(cell) else None


def edges(numbers: Floats, bins: int) -> Floats:
    """Even bins from the lowest finite number to the highest; one bin where those are equal."""
    finite = numbers[np.isfinite(numbers)]
    low, high = (finite.min(), finite.max()) if len(finite) else (0.0, 0.0)
    shares = np.linspace(0, 1, bins + 1 if low < high else 2)
    return np.sort((low * (1 - shares) + high * shares).clip(low, high))


def binned(numbers: Floats, bounds: Floats) -> Ints:
    """Each number's bin. A bin holds its lower edge, and the last its upper edge too."""
    return bounds[1:-1].searchsorted(numbers, side="right")


def far_thresholds(fars: Mapping[str, Fraction], threshold_at: Callable[[Fraction], float]) -> Series:
    """The highest score that each TAR rejects, in full. None where it rejects only failed pairs."""
    thresholds = map(threshold_at, fars.values())
    return {"metric": list(fars), "threshold": [each if math.isfinite(each) else None for each in thresholds]}


def worst_rows(group: Group, badness: npt.NDArray[Any]) -> Ints:
    """The truth's rows of the group's worst trials, worst first and equal ones by id."""
    count = min(WORST, len(badness))
    places = np.flatnonzero(badness >= np.partition(badness, -count)[-count])
    candidates = group.take(places)
    return np.asarray(candidates.rows)[np.lexsort((candidates.trials, -badness[places]))[:count]]


def trial_table(truth: Truth, rows: Ints, **columns: npt.NDArray[Any]) -> Series:
    """The ids and images of the rows, beside further columns."""
    names = {name: list(map(str, truth.table[name][rows])) for name in SEALED_COLUMNS if name in truth.table}
    return {**names, **table(**columns)}
