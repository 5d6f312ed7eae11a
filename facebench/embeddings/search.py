"""Searches a gallery for each probe, block by block, so that the matrix of scores is never held."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from facebench.embeddings.space import MARGIN, Keys, Progress, Space, cut, on_every_core, runs, silently
from facebench.metrics.estimate import Floats, Ints
from facebench.scoring.searches import SEARCH, STRANGER, Searches

# The probes and the gallery entries of one product, and the entries of one thread's job.
BLOCK = (512, 1024)
_BLOCKS_PER_JOB = 16


def search(
    space: Space,
    probes: Ints,
    mates: Ints,
    entries: Ints,
    owners: Ints,
    *,
    progress: Progress = silently,
    block: tuple[int, int] = BLOCK,
) -> Searches:
    """`probes` and `entries` are items. `mates` and `owners` are their subjects, counted from 0."""
    subjects = int(owners.max()) + 1
    order = np.flatnonzero(space.found[entries])
    order = order[np.argsort(owners[order], kind="stable")]
    entries, owners = entries[order], owners[order]
    searches = np.zeros(len(probes), SEARCH)
    searches["failed"] = ~space.found[probes] | (len(entries) == 0)
    searches["score"] = own = _own_scores(space, probes, mates, entries, owners)
    searches["rank"] = np.where(mates == STRANGER, 0, np.where(own > -np.inf, 1, subjects))
    mated, strangers = (
        np.flatnonzero(own > -np.inf),
        np.flatnonzero((mates == STRANGER) & ~searches["failed"]),
    )
    scan = _Scan(
        space,
        entries,
        owners,
        _Probes(probes[mated], space.factors(probes[mated]), own[mated], mates[mated]),
        _Probes(probes[strangers], space.factors(probes[strangers]), own[strangers], mates[strangers]),
        block[0],
    )
    blocks = _whole_subjects(owners, block[1])
    jobs = [blocks[part] for part in cut(len(blocks), max(1, min(_BLOCKS_PER_JOB, len(blocks) // 8)))]
    with on_every_core(scan.run, jobs) as done:
        for step, (rivals, tops) in enumerate(done, 1):
            searches["rank"][mated] += rivals
            searches["score"][strangers] = np.maximum(scan.strangers.scores, tops, out=scan.strangers.scores)
            progress(step, len(jobs))
    return searches


def _own_scores(space: Space, probes: Ints, mates: Ints, entries: Ints, owners: Ints) -> Floats:
    """Each probe's best score among its own subject's entries."""
    first = owners.searchsorted(mates)
    rows, columns = runs(first, owners.searchsorted(mates, "right") - first)
    own = np.full(len(probes), -np.inf)
    np.maximum.at(own, rows, space.scores(probes[rows], entries[columns]))
    return own


def _whole_subjects(owners: Ints, size: int) -> list[slice]:
    """Blocks of about `size` gallery entries. All the entries of one subject are in one block."""
    starts = np.unique(owners.searchsorted(owners[::size])).tolist()
    return [slice(*ends) for ends in pairwise([*starts, len(owners)])]


@dataclass(frozen=True, eq=False)
class _Probes:
    items: Ints
    factors: Keys
    # With the own subject; for strangers, the highest so far.
    scores: Floats
    mates: Ints


@dataclass(frozen=True, eq=False)
class _Scan:
    space: Space
    entries: Ints
    owners: Ints
    mated: _Probes
    strangers: _Probes
    height: int

    def run(self, blocks: list[slice]) -> tuple[Ints, Floats]:
        """Within these blocks: each mated probe's rival subjects, and each stranger's highest score."""
        rivals, tops = np.zeros(len(self.mated.items), np.int32), self.strangers.scores.copy()
        for block in blocks:
            factors = self.space.factors(self.entries[block], right=True).T
            for probes, keys in self._reaching(self.mated, factors, self.mated.scores):
                rivals[probes] += self._rivals(keys, probes, block)
            for probes, keys in self._reaching(self.strangers, factors, tops):
                cells = np.flatnonzero(keys >= keys.max(axis=1, keepdims=True) - 2 * MARGIN)
                scores = self.space.scores_at(self.strangers.items[probes], self.entries[block], cells)
                np.maximum.at(tops, probes[cells // keys.shape[1]], scores)
        return rivals, tops

    def _reaching(self, probes: _Probes, factors: Keys, scores: Floats) -> Iterator[tuple[Ints, Keys]]:
        """In batches, the probes that may reach their `scores` in a block, and their rows of products."""
        lowest, products = (
            self.space.keys(scores) - MARGIN,
            np.empty((self.height, factors.shape[1]), np.float32),
        )
        places, found = [], []
        for rows in cut(len(scores), self.height):
            keys = np.matmul(probes.factors[rows], factors, out=products[: rows.stop - rows.start])
            if len(near := np.flatnonzero(keys.max(axis=1) >= lowest[rows])):
                places.append(near + rows.start)
                found.append(keys[near])
            if places and (2 * sum(map(len, places)) >= self.height or rows.stop == len(scores)):
                yield np.concatenate(places), found[0] if len(found) == 1 else np.concatenate(found)
                places, found = [], []

    def _rivals(self, keys: Keys, probes: Ints, block: slice) -> Ints:
        """How many other subjects of the block score at least as high as each probe's own."""
        owners, own = self.owners[block], self.mated.scores[probes]
        level = self.space.keys(own).astype(np.float32)[:, None]
        ahead = keys > level + np.float32(MARGIN)
        doubtful = keys >= level - np.float32(MARGIN)
        doubtful ^= ahead
        # The own subject is never ahead by the margin, so it can only turn up here.
        cells = np.flatnonzero(doubtful)
        cells = cells[owners[cells % len(owners)] != self.mated.mates[probes[cells // len(owners)]]]
        scores = self.space.scores_at(self.mated.items[probes], self.entries[block], cells)
        ahead.put(cells, scores >= own[cells // len(owners)])
        starts = np.flatnonzero(np.diff(owners, prepend=-1))
        if len(starts) < len(owners):
            ahead = np.logical_or.reduceat(ahead, starts, axis=1)
        return np.asarray(ahead.view(np.uint8).sum(axis=1, dtype=np.min_scalar_type(len(owners))))
