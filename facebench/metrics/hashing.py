"""Fixed pseudo-random choices for trials and subjects, the same for every submission and row order.

Stored sampling errors rest on them, so they use no library's hash, which may change with its version.
"""

from collections.abc import Iterator

import numpy as np
import numpy.typing as npt
import polars as pl

from facebench.batches import in_batches
from facebench.metrics.estimate import Bools, Ints

BUCKETS = 1 << 13
# By how many of a word's eight bytes belong to the text.
_MASKS = np.array([(1 << 8 * size) - 1 for size in range(9)], np.uint64)


def _mix(bits: npt.NDArray[np.uint64]) -> npt.NDArray[np.uint64]:
    """SplitMix64's mixing, in place, so that keys with a pattern give bits with none. Zero stays zero."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(factor)
    return bits


def _mixed(keys: Ints) -> npt.NDArray[np.uint64]:
    return _mix(keys.astype(np.uint64)) >> np.uint64(32)


def keys_of(names: pl.Series) -> Ints:
    """Whole numbers as they are, and a 64-bit hash of anything else."""
    if names.dtype.is_integer():
        return names.to_numpy()
    keys = np.zeros(len(names), np.uint64)

    def fill(batch: slice) -> None:
        for place, words in enumerate(_words(names[batch].cast(pl.String))):
            keys[batch] += _mix(words * np.uint64(2 * place + 1))

    in_batches(len(names), fill)
    return keys.view(np.int64)


def _words(texts: pl.Series) -> Iterator[npt.NDArray[np.uint64]]:
    """The texts' first eight bytes, then their next eight and so on, filled up with zeros."""
    sizes = texts.str.len_bytes().to_numpy()
    shortest, longest = int(sizes.min()), int(sizes.max())
    joined = texts.str.join("").cast(pl.Binary).item() + bytes(longest + 8)
    words = np.ndarray(len(joined) - 7, "<u8", joined, strides=1)
    even = 0 < shortest == longest
    starts = slice(0, len(texts) * longest, longest) if even else sizes.cumsum(dtype=np.intp) - sizes
    for offset in range(0, longest, 8):
        left = longest if even else sizes.astype(np.intp)
        yield words[offset:][starts] & _MASKS.take(left - offset, mode="clip")


def short(keys: Ints) -> Ints:
    """A 30-bit hash of each key."""
    return (_mixed(keys) >> 2).astype(np.int64)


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
    result, trailing_zeros = np.empty(len(keys), np.uint8), np.zeros(1 << 16, np.uint8)
    for power in range(1, 17):
        trailing_zeros[:: 1 << power] = power

    def fill(batch: slice) -> None:
        result[batch] = trailing_zeros.take(_mixed(keys[batch]).astype(np.uint16))

    in_batches(len(keys), fill)
    return result
