"""The highest impostor scores among all pairs of some images, tile by tile.

A random sample of the pairs gives a floor that lies, almost surely, a little below the last score that is
needed. A tile then keeps only its pairs above the floor, so its result is small, and needs no other tile's.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import numpy.typing as npt

from facebench.embeddings.space import MARGIN, Keys, Space, cut, runs
from facebench.metrics.estimate import Floats, Ints
from facebench.scoring.all_pairs.tails import PAIR, Tail

# Two items, and their float32 product.
CANDIDATE = np.dtype([("a", "<i4"), ("b", "<i4"), ("key", "<f4")])
Candidates = npt.NDArray[np.void]
# The side of one product.
BLOCK = 1024
# The sample should hold between so many pairs of the tail, and costs little beside the products.
LEAST_HITS, MOST_HITS = 30, 500
SAMPLE_SHARE = 1 / 2000
# The floor lies so many standard deviations below the tail's expected end.
SAFETY = 5


@dataclass(frozen=True, eq=False)
class Scan:
    """All impostor pairs among `items`, whose faces were found."""

    space: Space
    items: Ints
    # The subject of each item of the space.
    subjects: Ints
    checkpoints: Ints

    @cached_property
    def impostors(self) -> int:
        sizes = np.bincount(self.subjects[self.items])
        return (len(self.items) ** 2 - int((sizes**2).sum())) // 2

    @property
    def needed(self) -> int:
        return min(int(self.checkpoints.max(initial=-1)) + 1, self.impostors)

    def floor(self, seed: int = 0) -> float:
        """An impostor's exact score, or -inf where nearly all are needed."""
        if not self.needed or self.impostors < 4 * self.needed:
            return -math.inf
        hits = min(max(self.needed * SAMPLE_SHARE, LEAST_HITS), MOST_HITS)
        count, random = int(hits * self.impostors / self.needed), np.random.default_rng(seed)
        rank = int(hits + SAFETY * hits**0.5)
        highest = np.full(rank + 1, -np.inf)
        for part in cut(count, 1 << 20):
            a, b = self.items[random.integers(len(self.items), size=(2, part.stop - part.start))]
            differ = self.subjects[a] != self.subjects[b]
            scores = np.concatenate([highest, self.space.scores(a[differ], b[differ])])
            highest = np.partition(scores, -rank - 1)[-rank - 1 :]
        return float(highest[0])

    def tiles(self, side: int) -> list[tuple[slice, slice]]:
        spans = cut(len(self.items), side) if self.needed else []
        return [(rows, columns) for at, rows in enumerate(spans) for columns in spans[at:]]

    def tile(self, rows: slice, columns: slice, floor: float) -> tuple[Candidates, int]:
        """The tile's pairs that score above the floor, and how many more score the same as it."""
        a, b = self.items[rows], self.items[columns]
        lefts, rights = self.space.factors(a), self.space.factors(b, right=True)
        buffer = np.empty(min(BLOCK, len(a)) * min(BLOCK, len(b)), np.float32)
        found, ties = [], 0
        for number, down in enumerate(cut(len(a), BLOCK)):
            for across in cut(len(b), BLOCK)[number if rows == columns else 0 :]:
                keys = buffer[: len(a[down]) * len(b[across])].reshape(len(a[down]), -1)
                np.matmul(lefts[down], rights[across].T, out=keys)
                pairs, tied = self._above(keys, a[down], b[across], floor)
                found.append(pairs)
                ties += tied
        return np.concatenate(found), ties

    def _above(self, keys: Keys, a: Ints, b: Ints, floor: float) -> tuple[Candidates, int]:
        level = float(self.space.keys(np.array(floor)))
        cells = np.flatnonzero(keys >= level - MARGIN)
        rows, columns = np.divmod(cells, len(b))
        pairs = np.empty(len(cells), CANDIDATE)
        pairs["a"], pairs["b"], pairs["key"] = a[rows], b[columns], keys.take(cells)
        kept = (pairs["a"] < pairs["b"]) & (self.subjects[pairs["a"]] != self.subjects[pairs["b"]])
        doubtful = np.flatnonzero(kept & (pairs["key"] <= level + MARGIN))
        scores = self.space.scores_at(a, b, cells[doubtful])
        kept[doubtful] = scores > floor
        return pairs.compress(kept), int(np.count_nonzero(scores == floor))

    def tail(self, candidates: Candidates, floor: float) -> Tail:
        """From the pairs of all tiles, which with the floor's ties are at least as many as are needed."""
        candidates = candidates.take(np.argsort(candidates["key"])[::-1])
        ranks = self.checkpoints[self.checkpoints < len(candidates)]
        near = _near(candidates["key"], ranks)
        scores = self.space.scores(candidates["a"][near], candidates["b"][near])
        order = np.argsort(-scores)
        candidates[near], scores = candidates[near[order]], scores[order]
        thresholds = scores[near.searchsorted(ranks)]
        if len(ranks) == len(self.checkpoints) > 0:
            floor = float(thresholds[-1])
            candidates = candidates[: ranks[-1]]
        rounded = np.repeat(thresholds, np.diff(ranks, append=len(candidates)))
        # A pair that ties with the next checkpoint belongs to it.
        held = near < len(candidates)
        levels = np.append(floor, thresholds[::-1])
        rounded[near[held]] = levels[levels.searchsorted(scores[held])]
        pairs = np.empty(np.count_nonzero(rounded > floor), PAIR)
        pairs["a"], pairs["b"] = candidates["a"][: len(pairs)], candidates["b"][: len(pairs)]
        pairs["score"] = rounded[: len(pairs)]
        return Tail(pairs, floor)


def _near(descending: Keys, ranks: Ints) -> Ints:
    """The places whose exact scores could lie on the other side of the exact score at one of the ranks."""
    rising = -descending
    bounds: Floats = rising[ranks].astype(np.float64)
    starts = rising.searchsorted((bounds - 2 * MARGIN).astype(np.float32))
    ends = rising.searchsorted((bounds + 2 * MARGIN).astype(np.float32), "right")
    starts[1:] = np.maximum(starts[1:], ends[:-1])
    return runs(starts, ends - starts)[1]
