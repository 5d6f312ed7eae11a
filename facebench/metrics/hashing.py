"""Fixed pseudo-random choices for trials and subjects, the same for every submission and row order."""

import numpy as np
import numpy.typing as npt

from facebench.metrics.estimate import Bools, Ints

BUCKETS = 1 << 13
_CHUNK = 1 << 15


def _mixed(keys: Ints) -> npt.NDArray[np.uint64]:
    """SplitMix64's mixing, so that keys with a pattern give bits with none."""
    bits = keys.astype(np.uint64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(factor)
    return bits >> np.uint64(32)


def buckets(keys: Ints) -> Ints:
    """A bucket for each key. Small keys have one to themselves."""
    return np.where(
        (keys >= 0) & (keys < BUCKETS), keys.astype(np.intp), (_mixed(keys) >> 19).astype(np.intp)
    )


def signs(keys: Ints) -> Bools:
    """The count sketch's random sign for each key: true for plus."""
    return (_mixed(keys) & (1 << 18)).astype(np.bool_)


def levels(keys: Ints) -> Ints:
    """A number from 0 to 16 for each key, at least j for one key in 2^j."""
    result = np.empty(len(keys), np.uint8)
    for start in range(0, len(keys), _CHUNK):
        bits = _mixed(keys[start : start + _CHUNK]).astype(np.uint16)
        result[start : start + _CHUNK] = np.bitwise_count(~bits & (bits - 1))
    return result
