"""The answers of all pairs: every genuine score, and for the whole and for each slice the impostors' tail.

A tail's scores are exact at its checkpoints, which are all of its first ranks, every rank that decides a TAR,
and others 5% apart. A score between two checkpoints is rounded up to the higher. So the answers tell exactly
which pairs lie above each checkpoint, and they are the same however the products were tiled.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np
import numpy.typing as npt

from facebench.datasets.truth import Truth
from facebench.metrics.estimate import Floats, Ints
from facebench.scoring.curve import SUPPORTED
from facebench.scoring.layout import Group, Layout, lay_out, per_truth

FARS = {f"tar_at_far_1e-{digits}": Fraction(1, 10**digits) for digits in range(3, 13)}
MOST_ACCEPTS = 20_000_000
MOST_GENUINE = 50_000_000
EXACT_RANKS = 1000
STEP = 1.05

# Two rows of the truth, and their score.
PAIR = np.dtype([("a", "<i4"), ("b", "<i4"), ("score", "<f8")])
Pairs = npt.NDArray[np.void]
# In place of `a`, it begins a part of the answers. Its score is that of a tail's last checkpoint.
MARK = -1


def fars_of(impostors: int, accepts: int = SUPPORTED) -> dict[str, Fraction]:
    return {key: far for key, far in FARS.items() if accepts <= int(far * impostors) <= MOST_ACCEPTS}


def checkpoints(impostors: int) -> Ints:
    """Ascending ranks from 0. They reach past the highest FAR, for its interval."""
    deciding = [int(far * impostors) for far in fars_of(impostors).values()]
    if not deciding:
        return np.empty(0, np.int64)
    last = min(max(5 * EXACT_RANKS, min(2 * deciding[0], 10**6), deciding[0] * 5 // 4), impostors - 1)
    spaced = (EXACT_RANKS * STEP ** np.arange(np.log(last / EXACT_RANKS) / np.log(STEP))).astype(np.int64)
    return np.unique(np.concatenate([np.arange(EXACT_RANKS), spaced, deciding, [last]]))


@dataclass(frozen=True, eq=False)
class PairGroup(Group):
    """Some images. Its trials are all their pairs."""

    def __len__(self) -> int:
        return len(self.images) * (len(self.images) - 1) // 2

    @cached_property
    def images(self) -> Ints:
        return np.arange(len(self.units.ids))[self.rows]

    @cached_property
    def sizes(self) -> Ints:
        """How many of the images each subject has."""
        return np.bincount(self.subjects[0])

    @cached_property
    def genuines(self) -> int:
        return int((self.sizes * (self.sizes - 1) // 2).sum())

    @property
    def impostors(self) -> int:
        return len(self) - self.genuines


@per_truth
def layout_of(truth: Truth) -> Layout:
    layout = lay_out(truth, subject_columns=("label",))
    slices = {name: PairGroup(group.units, group.rows) for name, group in layout.slices.items()}
    return replace(
        layout,
        whole=PairGroup(layout.whole.units, layout.whole.rows),
        slices={name: group for name, group in slices.items() if len(group)},
    )


def groups_of(truth: Truth) -> list[PairGroup]:
    """The whole, and then each slice."""
    layout = layout_of(truth)
    return [group for group in (layout.whole, *layout.slices.values()) if isinstance(group, PairGroup)]


@dataclass(frozen=True, eq=False)
class Tail:
    # The impostor pairs that score above `floor`, highest first.
    pairs: Pairs
    floor: float

    def thresholds(self, ranks: Ints) -> Floats:
        """The scores at these checkpoints."""
        scores = np.full(len(ranks), self.floor)
        held = ranks < len(self.pairs)
        scores[held] = self.pairs["score"][ranks[held]]
        return scores

    def above(self, threshold: float) -> Pairs:
        return self.pairs[: np.count_nonzero(self.pairs["score"] > threshold)]


def packed(genuine: Pairs, failed: Ints, tails: Sequence[Tail]) -> Pairs:
    """The genuine pairs, lowest first; each image without a face, paired with itself; and each tail."""
    alone = np.zeros(len(failed), PAIR)
    alone["a"] = alone["b"] = failed
    parts = [genuine.take(np.argsort(genuine["score"]))]
    for tail in (Tail(alone, -np.inf), *tails):
        parts += [np.array([(MARK, MARK, tail.floor)], PAIR), tail.pairs]
    return np.concatenate(parts)


def unpacked(answers: Pairs) -> tuple[Pairs, Pairs, list[Tail]]:
    genuine, failed, *parts = np.split(answers, np.flatnonzero(answers["a"] == MARK))
    return genuine, failed[1:], [Tail(part[1:], float(part["score"][0])) for part in parts]
