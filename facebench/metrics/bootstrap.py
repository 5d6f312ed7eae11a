"""A subject bootstrap of the ROC, for values that rest on few false accepts or on few subjects."""

from collections.abc import Iterator, Sequence

import numpy as np

from facebench.metrics.estimate import Bools, Floats, Ints
from facebench.metrics.hashing import BUCKETS, buckets
from facebench.metrics.roc import Roc

DRAWS = 250
# A long list's highest impostors all take part in an interval, and at least this many of the others.
_HIGHEST = 1 << 12
_OTHERS = 1 << 15
# Weights held at one time, which keeps them in the processor's cache.
_BATCH = 1 << 19


def draw_weights(seed: int) -> Ints:
    """Exponential weights, by draw and bucket, as small whole numbers. None is zero, so no draw is empty."""
    quantiles = (0.5 - 32 * np.log((np.arange(256) + 0.5) / 256)).clip(1).astype(np.uint8)
    # numpy promises the same raw bits in every version, but not the same draws from a distribution.
    bits = np.random.PCG64(seed).random_raw(DRAWS * BUCKETS // 8).astype("<u8", copy=False)
    return np.frombuffer(bits.tobytes().translate(quantiles.tobytes()), np.uint8).reshape(DRAWS, BUCKETS)


def halvings(impostors: int, genuines: int) -> int:
    """How often the impostors can be halved and still far outnumber the genuine pairs."""
    return min(max((impostors // max(2 * genuines, _OTHERS)).bit_length() - 1, 0), 16)


def thin(scores: Floats, genuine: Bools, levels: Ints, ascending_impostors: Floats) -> tuple[Ints, Ints]:
    """The places of all genuine pairs and of a sample of the impostors, and how many each stands for.

    The sample halves each time the rank doubles, so every FAR rests on thousands of pairs or on all.
    """
    depth = halvings(len(ascending_impostors), len(scores) - len(ascending_impostors))
    cuts = ascending_impostors[-(_HIGHEST << np.arange(depth))][::-1]
    places = np.flatnonzero((scores > cuts[0]) | (levels >= depth) | genuine)
    halved = np.where(genuine[places], 0, depth - cuts.searchsorted(scores[places]))
    kept = levels[places] >= halved
    return places[kept], 1 << halved[kept]


class Side:
    """Genuine or impostor pairs. A pair weighs the product of its units' weights and of its count."""

    def __init__(self, scores: Floats, units: Sequence[Ints], counts: Ints | None = None) -> None:
        order = np.argsort(scores)[::-1]
        self.ascending = scores[order[::-1]]
        self._columns = [buckets(column[order]) for column in units]
        self._counts = None if counts is None else counts[order]

    def accepted(self, weights: Ints, tops: Ints) -> Ints:
        """For each draw, the weight of the `tops` highest pairs."""
        drawn = weights.take(self._columns[0], axis=1)
        for column in self._columns[1:]:
            drawn = np.multiply(drawn, weights.take(column, axis=1), dtype=np.uint16)
        totals = np.zeros((len(weights), len(self.ascending) + 1), np.int64)
        totals[:, 1:] = drawn if self._counts is None else drawn * self._counts
        return totals.cumsum(axis=1, out=totals).take(tops, axis=1)


def resampled(genuine: Side, impostor: Side, weights: Ints) -> Iterator[Roc]:
    """Every draw's ROC, in batches."""
    roc = Roc.of(genuine.ascending, impostor.ascending)
    batch = max(_BATCH // (len(genuine.ascending) + len(impostor.ascending)), 1)
    for start in range(0, len(weights), batch):
        draws = weights[start : start + batch]
        yield Roc(impostor.accepted(draws, roc.false), genuine.accepted(draws, roc.true))
