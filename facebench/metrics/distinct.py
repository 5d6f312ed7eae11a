"""The distinct numbers among many. Small numbers need neither a sort nor a hash table."""

import numpy as np

from facebench.metrics.estimate import Ints

# So many are marked at a time, which keeps their indices in the processor's cache.
_CHUNK = 1 << 16


def _are_small(numbers: Ints) -> bool:
    return len(numbers) > 0 and int(numbers.min()) >= 0 and int(numbers.max()) <= 8 * len(numbers)


def distinct(numbers: Ints) -> Ints:
    """In ascending order."""
    if not _are_small(numbers):
        return np.unique(numbers)
    is_present = np.zeros(int(numbers.max()) + 1, bool)
    for start in range(0, len(numbers), _CHUNK):
        is_present[numbers[start : start + _CHUNK].astype(np.intp)] = True
    return np.flatnonzero(is_present)


def places_by_number(ascending: Ints) -> Ints:
    """An array that holds, at each of these small numbers, its place among them."""
    places = np.zeros(int(ascending[-1]) + 1, np.intp)
    places[ascending] = np.arange(len(ascending))
    return places


def distinct_with_places(numbers: Ints) -> tuple[Ints, Ints]:
    """The distinct numbers, and each number's place among them."""
    if not _are_small(numbers):
        return np.unique(numbers, return_inverse=True)
    ascending = distinct(numbers)
    return ascending, places_by_number(ascending)[numbers]
