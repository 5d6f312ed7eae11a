"""Searches a gallery for each probe, block by block, so that the matrix of scores is never held."""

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
    """Blocks of about `size` entries that part no subject's."""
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
        own = self.space.keys(self.mated.scores).astype(np.float32)
        for block in blocks:
            factors = self.space.factors(self.entries[block], right=True).T
            for rows in cut(len(rivals), self.height):
                keys = self.mated.factors[rows] @ factors
                if len(near := np.flatnonzero(keys.max(axis=1) >= own[rows] - MARGIN)):
                    probes = near + rows.start
                    rivals[probes] += self._rivals(
                        keys if len(near) == len(keys) else keys[near], own[probes], probes, block
                    )
            for rows in cut(len(tops), self.height):
                keys = self.strangers.factors[rows] @ factors
                highest = keys.max(axis=1)
                if len(near := np.flatnonzero(highest >= self.space.keys(tops[rows]) - MARGIN)):
                    cells = np.flatnonzero(keys[near] >= highest[near, None] - 2 * MARGIN)
                    probes = near + rows.start
                    scores = self.space.scores_at(self.strangers.items[probes], self.entries[block], cells)
                    np.maximum.at(tops, probes[cells // keys.shape[1]], scores)
        return rivals, tops

    def _rivals(self, keys: Keys, own: Keys, probes: Ints, block: slice) -> Ints:
        """How many other subjects of the block score at least as high as each probe's own."""
        owners, mates = self.owners[block], self.mated.mates[probes]
        ahead = keys > own[:, None] + MARGIN
        doubtful = keys >= own[:, None] - MARGIN
        doubtful ^= ahead
        if len(cells := np.flatnonzero(doubtful)):
            rows, columns = np.divmod(cells, len(owners))
            scores = self.space.scores_at(self.mated.items[probes], self.entries[block], cells)
            # The own subject is never ahead by the margin, so it can only turn up here.
            ahead[rows, columns] = (scores >= self.mated.scores[probes[rows]]) & (
                owners[columns] != mates[rows]
            )
        starts = np.flatnonzero(np.diff(owners, prepend=-1))
        if len(starts) < len(owners):
            ahead = np.logical_or.reduceat(ahead, starts, axis=1)
        return np.asarray(ahead.view(np.uint8).sum(axis=1, dtype=np.min_scalar_type(len(owners))))
