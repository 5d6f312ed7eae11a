"""Where each of many values stands in a known list. Every place that is given has been compared."""

from typing import cast

import numpy as np
import numpy.typing as npt
import polars as pl

from facebench.batches import in_batches

# Places in a known list, with ABSENT for a value that is not in it.
Places = npt.NDArray[np.int32]
ABSENT = -1
# A sort key holds a value's row in these low bits and its hash above them.
ROW = np.uint64(2**27 - 1)
SortKeys = npt.NDArray[np.uint64]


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

        def look_up(batch: slice) -> None:
            cells = values[batch].cast(pl.Int64, strict=False)
            numbers = (cells.fill_null(self.low - 1) if cells.has_nulls() else cells).to_numpy()
            offsets = numbers - self.low
            found[batch] = offsets if self.places is None else self.places.take(offsets, mode="clip")
            found[batch][(numbers < self.low) | (numbers > self.high)] = ABSENT

        in_batches(len(values), look_up)
        return found


class HashLookup:
    """Lines both lists up by sorting their hashes, which is several times quicker than a join.

    Of a value that the known list repeats, any one place is given.
    """

    def __init__(self, known: pl.Series) -> None:
        self.known = known.rechunk()
        self.keys = _sorted_keys(known)

    def find(self, values: pl.Series) -> Places:
        values = values.cast(self.known.dtype, strict=False)
        keys = _sorted_keys(values)
        found = np.empty(len(values), np.int32)

        def guess(batch: slice) -> None:
            found[(keys[batch] & ROW).view(np.int64)] = self._guess(keys[batch], self.keys[batch])

        def confirm(batch: slice) -> None:
            places, asked = found[batch], values[batch]
            is_other = self.known.gather(places.clip(0).view(np.uint32)).ne_missing(asked).to_numpy()
            if len(wrong := np.flatnonzero(is_other & (places != ABSENT))):
                places[wrong] = self._join(asked.gather(wrong))

        in_batches(len(values), guess)
        in_batches(len(values), confirm)
        return found

    def _guess(self, keys: SortKeys, ours: SortKeys) -> Places:
        """The place of some known value with the same hash."""
        # Where both lists hold the same values, the same hashes stand at the same ranks.
        if len(ours) != len(keys) or (ours ^ keys).max() > ROW:
            ours = self.keys.take(np.searchsorted(self.keys, keys & ~ROW), mode="clip")
        return np.where((ours ^ keys) <= ROW, (ours & ROW).astype(np.int32), np.int32(ABSENT))

    def _join(self, values: pl.Series) -> Places:
        """For the few values whose hashes collide."""
        hashes = values.hash().to_numpy()
        first = np.searchsorted(self.keys, hashes & ~ROW)
        last = np.searchsorted(self.keys, hashes | ROW, side="right")
        rivals = np.concatenate([self.keys[low:high] & ROW for low, high in zip(first, last, strict=True)])
        places = dict(zip(self.known.gather(rivals), rivals.tolist(), strict=True))
        return np.array([places.get(value, ABSENT) for value in values], np.int32)


def _sorted_keys(values: pl.Series) -> SortKeys:
    keys = np.empty(len(values), np.uint64)

    def fill(batch: slice) -> None:
        keys[batch] = values[batch].hash().to_numpy() & ~ROW | np.arange(
            batch.start, batch.stop, dtype=np.uint64
        )

    in_batches(len(values), fill)
    keys.sort()
    return keys


Lookup = IntegerLookup | HashLookup


def lookup_of(known: pl.Series) -> Lookup:
    """`known` is String or Int64, distinct and not empty. Integers of any type are found in Int64."""
    if known.dtype == pl.Int64:
        low, high = cast(int, known.min()), cast(int, known.max())
        if low > -(2**62) and high - low < 4 * len(known) + 1_000_000:
            return IntegerLookup(known, low, high)
    return HashLookup(known)
