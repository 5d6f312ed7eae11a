"""All pairs of a list as tiles that any process can take, and whose results merge in any order.

job = AllPairs(vectors, truth)
plan = job.plan()                     a few numbers; `dataclasses.asdict` makes JSON of them
part = job.tile(plan, number)         for each number below `plan.tiles`; `np.save` can store it
answers = job.merged(plan, parts)
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count

import numpy as np

from facebench.datasets.truth import Truth
from facebench.embeddings.items import Items
from facebench.embeddings.space import Progress, on_every_core, runs, silently
from facebench.embeddings.tiles import BLOCK, CANDIDATE, Candidates, Scan
from facebench.embeddings.vectors import Vectors
from facebench.scoring.all_pairs.tails import PAIR, Pairs, Tail, checkpoints, groups_of, packed

# A tile of this side is 268 million pairs: a few seconds of one core.
LONGEST_SIDE = 16 * BLOCK
_MOST_TIES = 2**31 - 1


@dataclass(frozen=True)
class Plan:
    tiles: int
    # A tile holds the pairs of so many images with so many others.
    side: int
    # For the whole and for each slice; None where every score is kept.
    floors: Sequence[float | None]


class AllPairs:
    def __init__(self, vectors: Vectors, truth: Truth) -> None:
        items, groups = Items.of(vectors, truth), groups_of(truth)
        self._space = space = items.space.take(items.of_rows(truth))
        self._subjects = groups[0].subjects[0]
        self._scans = [
            Scan(space, group.images[space.found[group.images]], self._subjects, checkpoints(group.impostors))
            for group in groups
        ]

    def plan(self, side: int | None = None) -> Plan:
        side = side or min(BLOCK * max(1, len(self._space) // (12 * BLOCK)), LONGEST_SIDE)
        floors = [floor if math.isfinite(floor := scan.floor()) else None for scan in self._scans]
        return Plan(len(self._tiles(side)), side, floors)

    def _tiles(self, side: int) -> list[tuple[int, slice, slice]]:
        return [(group, *tile) for group, scan in enumerate(self._scans) for tile in scan.tiles(side)]

    def tile(self, plan: Plan, number: int) -> Candidates:
        return self._tile(plan, (number, self._tiles(plan.side)[number]))

    def _tile(self, plan: Plan, numbered: tuple[int, tuple[int, slice, slice]]) -> Candidates:
        """Its first record holds the tile's number and its ties."""
        number, (group, rows, columns) = numbered
        pairs, ties = self._scans[group].tile(rows, columns, _floor(plan, group))
        return np.concatenate([np.array([(number, min(ties, _MOST_TIES), 0)], CANDIDATE), pairs])

    def merged(self, plan: Plan, parts: Iterable[Candidates]) -> Pairs:
        """The answers, from every tile's result. One that comes twice counts once."""
        by_number = {int(part["a"][0]): part for part in parts}
        if sorted(by_number) != list(range(plan.tiles)):
            raise ValueError(
                f"The plan has {plan.tiles} tiles, and these {len(by_number)} results are not theirs."
            )
        by_group: list[list[Candidates]] = [[] for _ in self._scans]
        for number, (group, _, _) in enumerate(self._tiles(plan.side)):
            by_group[group].append(by_number.pop(number))
        tails = [
            _tail(scan, by_group[group], _floor(plan, group), plan.side)
            for group, scan in enumerate(self._scans)
        ]
        return packed(self._genuine(), np.flatnonzero(~self._space.found), tails)

    def answers(self, progress: Progress = silently) -> Pairs:
        """Every tile in this process, on all of its cores."""
        plan = self.plan()

        def reported(parts: Iterable[Candidates]) -> Iterable[Candidates]:
            for done, part in enumerate(parts, 1):
                progress(done, plan.tiles)
                yield part

        with on_every_core(partial(self._tile, plan), list(enumerate(self._tiles(plan.side)))) as parts:
            found = list(reported(parts))
        # Handed over one by one, so that merging can free them.
        return self.merged(plan, (found.pop() for _ in range(len(found))))

    def _genuine(self) -> Pairs:
        order = np.argsort(self._subjects, kind="stable")
        subjects, later = self._subjects[order], np.arange(1, len(order) + 1)
        firsts, seconds = runs(later, subjects.searchsorted(subjects, "right") - later)
        pairs = np.empty(len(firsts), PAIR)
        pairs["a"], pairs["b"] = order[firsts], order[seconds]
        pairs["score"] = self._space.scores(pairs["a"], pairs["b"])
        return pairs


def _floor(plan: Plan, group: int) -> float:
    floor = plan.floors[group]
    return -math.inf if floor is None else floor


def _tail(scan: Scan, parts: list[Candidates], floor: float, side: int) -> Tail:
    ties = sum(int(part["b"][0]) for part in parts)
    candidates = np.concatenate([np.empty(0, CANDIDATE), *(part[1:] for part in parts)])
    parts.clear()
    for seed in count(1):
        if len(candidates) + ties >= scan.needed:
            break
        # A very rare sample puts the floor too high. The work is then done again, here.
        floor = scan.floor(seed)
        tiles = [scan.tile(rows, columns, floor) for rows, columns in scan.tiles(side)]
        candidates, ties = np.concatenate([pairs for pairs, _ in tiles]), sum(tied for _, tied in tiles)
    return scan.tail(candidates, floor)
