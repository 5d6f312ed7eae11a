"""The scores of a list of pairs."""

from dataclasses import replace

import numpy as np

from facebench.embeddings.space import GRID, Space, cut, in_chunks, on_every_core
from facebench.metrics.estimate import Floats, Ints

# A list with more than one in so many of all pairs of its two sides is quicker by matrix products.
DENSE = 32
FEW_PAIRS = 50_000
BLOCK_CELLS = 1 << 22
# A float64 product this near the middle between two multiples of 1 / GRID could be rounded either way.
_DOUBT = 2.0**-48 * GRID


def pair_scores(space: Space, a: Ints, b: Ints, *, unit: bool = False) -> Floats:
    """`unit` says that every vector has length 1 or 0, so that the distance follows from the cosine."""
    if unit and space.metric == "euclidean":
        return -np.sqrt(np.maximum(2 - 2 * pair_scores(replace(space, metric="cosine"), a, b), 0)) + 0.0
    if space.metric == "cosine" and len(a) > FEW_PAIRS:
        left, right = (_used(side, len(space)) for side in (a, b))
        if len(left) * len(right) < DENSE * len(a):
            return _by_products(space, a, b, left, right)
    return space.scores(a, b)


def _used(side: Ints, items: int) -> Ints:
    is_used = np.zeros(items, bool)
    is_used[side] = True
    return np.flatnonzero(is_used)


def _places(used: Ints) -> Ints:
    places = np.zeros(used[-1] + 1, np.int32)
    places[used] = np.arange(len(used))
    return places


def _units(space: Space, items: Ints) -> Floats:
    units, lengths = np.empty((len(items), space.width)), np.sqrt(np.where(space.found, space.squares, 1))
    in_chunks(
        len(items),
        space.width,
        lambda chunk: np.divide(space.doubles(items[chunk]), lengths[items[chunk], None], out=units[chunk]),
    )
    return units


def _by_products(space: Space, a: Ints, b: Ints, left: Ints, right: Ints) -> Floats:
    """The same scores as pair by pair, from a few left items at a time against all right ones."""
    height = max(BLOCK_CELLS // len(right), len(left) // 2**16 + 1)
    blocks, rows, columns = cut(len(left), height), _places(left), _places(right)
    block_of = (rows // height).astype(np.uint16)[a]
    order = np.argsort(block_of, kind="stable")
    ends = block_of.searchsorted(np.arange(len(blocks) + 1, dtype=np.uint16), sorter=order)
    lefts, rights, scores = _units(space, left) * GRID, _units(space, right), np.empty(len(a))

    def score(number: int) -> Ints:
        block, pairs = blocks[number], order[ends[number] : ends[number + 1]]
        cells = (rows.take(a.take(pairs)) - block.start) * len(right) + columns.take(b.take(pairs))
        products = (lefts[block] @ rights.T).take(cells)
        rounded = np.rint(products)
        scores[pairs] = rounded / GRID + 0.0
        return pairs.compress(np.abs(products - rounded) > 0.5 - _DOUBT)

    with on_every_core(score, range(len(blocks))) as done:
        doubtful = np.concatenate(list(done))
    scores[doubtful] = space.scores(a[doubtful], b[doubtful])
    if not space.found.all():
        scores[~(space.found[a] & space.found[b])] = -np.inf
    return scores
