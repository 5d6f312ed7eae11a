"""A subject bootstrap of the ROC, for the figures that no variance formula serves."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from evaluation.metrics.estimate import Bools, Floats, Ints
from evaluation.metrics.hashing import BUCKETS, buckets
from evaluation.metrics.roc import Roc

DRAWS = 250
# A long list's highest impostors all take part in an interval, and at least this many of the others.
_HIGHEST = 1 << 12
_OTHERS = 1 << 15
# Weights held at one time, which keeps them in the processor's cache.
_BATCH = 1 << 17


def draw_weights(seed: int, units: int) -> Ints:
    """Exponential weights, by draw and unit, as small whole numbers. None is zero, so no draw is empty."""
    weights = np.random.default_rng(seed).standard_exponential((DRAWS, min(units, BUCKETS)), np.float32)
    return (weights * 32 + 0.5).clip(1, 255).astype(np.uint8)


def halvings(impostors: int, genuines: int) -> int:
    """How often the impostors can be halved and still far outnumber the genuine pairs."""
    return min(max((impostors // max(2 * genuines, _OTHERS)).bit_length() - 1, 0), 16)


def thin_impostors(scores: Floats, genuine: Bools, levels: Ints, ascending: Floats) -> tuple[Ints, Ints]:
    """The places of a sample of the impostors, and how many each stands for.

    The sample halves each time the rank doubles, so every FAR rests on thousands of pairs or on all.
    """
    depth = halvings(len(ascending), len(scores) - len(ascending))
    cuts = ascending[-(_HIGHEST << np.arange(depth))][::-1]
    places = np.flatnonzero((scores > cuts[0]) | (levels >= depth))
    halved = depth - cuts.searchsorted(scores[places])
    kept = (levels[places] >= halved) & ~genuine[places]
    return places[kept], 1 << halved[kept]


@dataclass(frozen=True, eq=False)
class Side:
    """The genuine or the impostor pairs of a bootstrap, by ascending score."""

    scores: Floats
    # A pair's weight is the product of those of its units.
    units: Sequence[Ints]
    # How many pairs each stands for, where they are a sample.
    counts: Ints | None = None

    def accepted(self, weights: Ints, tops: Ints, batch: int) -> Iterator[Ints]:
        """For each batch of draws, the weight of the `tops` highest pairs."""
        columns = [buckets(units[::-1]) for units in self.units]
        for start in range(0, DRAWS, batch):
            draws = weights[start : start + batch]
            totals = np.zeros((len(draws), len(self.scores) + 1), np.int64)
            totals[:, 1:] = draws.take(columns[0], axis=1)
            for column in columns[1:]:
                totals[:, 1:] *= draws.take(column, axis=1)
            if self.counts is not None:
                totals[:, 1:] *= self.counts[::-1]
            yield totals.cumsum(axis=1, out=totals).take(tops, axis=1)


def resampled(genuine: Side, impostor: Side, weights: Ints) -> Iterator[Roc]:
    """Every draw's ROC, in batches."""
    roc = Roc.of(genuine.scores, impostor.scores)
    batch = max(_BATCH // (len(genuine.scores) + len(impostor.scores)), 1)
    return map(Roc, impostor.accepted(weights, roc.false, batch), genuine.accepted(weights, roc.true, batch))
