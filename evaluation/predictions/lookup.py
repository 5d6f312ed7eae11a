"""Where each of many values stands in a known list. Every place that is given has been compared."""

from typing import cast

import numpy as np
import numpy.typing as npt
import polars as pl

# Places in a known list, with ABSENT for a value that is not in it.
Places = npt.NDArray[np.int32]
ABSENT = -1
# Values are compared so many at a time, which bounds the memory that their copies take.
BATCH = 1 << 17
# A sort key holds a value's row in these low bits and its hash above them.
ROW = np.uint64(2**27 - 1)


class IntegerLookup:
    """For integers that lie close enough together to index an array."""

    def __init__(self, known: pl.Series, low: int, high: int) -> None:
        self.low, self.high = low, high
        self.places: Places | None = None
        if high - low + 1 != len(known) or not known.is_sorted():
            self.places = np.full(high - low + 1, ABSENT, np.int32)
            self.places[known.to_numpy() - low] = np.arange(len(known), dtype=np.int32)

    def find(self, values: pl.Series) -> Places:
        found = np.empty(len(values), np.int32)
        for start in range(0, len(values), BATCH):
            batch = values.slice(start, BATCH).fill_null(self.low - 1).to_numpy()
            offsets = batch.clip(self.low, self.high) - self.low
            places = found[start : start + BATCH]
            places[:] = offsets if self.places is None else self.places[offsets]
            places[(batch < self.low) | (batch > self.high)] = ABSENT
        return found


class HashLookup:
    """Lines both lists up by sorting their hashes, which is several times quicker than a join.

    Of a value that the known list repeats, any one place is given.
    """

    def __init__(self, known: pl.Series) -> None:
        self.known = known.rechunk()
        self.keys = _sorted_keys(known)

    def find(self, values: pl.Series) -> Places:
        keys = _sorted_keys(values)
        found = np.empty(len(values), np.int32)
        for start in range(0, len(keys), BATCH):
            batch = keys[start : start + BATCH]
            found[batch & ROW] = self._guess(batch, start)
        del keys
        wrong = np.flatnonzero(~self._confirm(values, found) & (found != ABSENT))
        if len(wrong):
            found[wrong] = self._join(values.gather(wrong))
        return found

    def _guess(self, keys: npt.NDArray[np.uint64], start: int) -> Places:
        """The place of some known value with the same hash."""
        # Where both lists hold the same values, the same hashes stand at the same ranks.
        theirs = self.keys[start : start + len(keys)]
        if len(theirs) < len(keys) or (theirs ^ keys).max() > ROW:
            theirs = self.keys.take(np.searchsorted(self.keys, keys & ~ROW), mode="clip")
        return np.where((theirs ^ keys) <= ROW, (theirs & ROW).astype(np.int32), np.int32(ABSENT))

    def _confirm(self, values: pl.Series, found: Places) -> npt.NDArray[np.bool_]:
        batches = [
            self.known.gather(found[start : start + BATCH].clip(0).view(np.uint32)).eq_missing(
                values.slice(start, BATCH)
            )
            for start in range(0, len(values), BATCH)
        ]
        return pl.concat(batches).to_numpy()

    def _join(self, values: pl.Series) -> Places:
        """For the few values whose hashes collide."""
        hashes = values.hash().to_numpy()
        first = np.searchsorted(self.keys, hashes & ~ROW)
        last = np.searchsorted(self.keys, hashes | ROW, side="right")
        rivals = np.concatenate([self.keys[low:high] & ROW for low, high in zip(first, last, strict=True)])
        places = dict(zip(self.known.gather(rivals), rivals.tolist(), strict=True))
        return np.array([places.get(value, ABSENT) for value in values], np.int32)


def _sorted_keys(values: pl.Series) -> npt.NDArray[np.uint64]:
    keys = np.empty(len(values), np.uint64)
    for start in range(0, len(values), BATCH):
        hashes = values.slice(start, BATCH).hash().to_numpy()
        keys[start : start + BATCH] = hashes & ~ROW | np.arange(start, start + len(hashes), dtype=np.uint64)
    keys.sort()
    return keys


Lookup = IntegerLookup | HashLookup


def lookup_of(known: pl.Series) -> Lookup:
    """`known` is String or Int64, distinct and not empty."""
    if known.dtype == pl.Int64:
        low, high = cast(int, known.min()), cast(int, known.max())
        if low > -(2**62) and high - low < 4 * len(known) + 1_000_000:
            return IntegerLookup(known, low, high)
    return HashLookup(known)
