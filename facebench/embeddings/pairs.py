"""The scores of a list of pairs."""

from dataclasses import replace

import numpy as np

from facebench.embeddings.space import GRID, Space, cut, on_every_core
from facebench.metrics.distinct import distinct, places_by_number
from facebench.metrics.estimate import Floats, Ints

# A list with more than one in so many of all pairs of its two sides is quicker by matrix products.
DENSE = 32
FEW_PAIRS = 50_000
BLOCK_CELLS = 1 << 21
# So many pairs are picked from a block at a time, which keeps their numbers in the processor's cache.
_CHUNK = 1 << 15
# A float64 product this near the middle between two multiples of 1 / GRID could be rounded either way.
_DOUBT = 2.0**-48 * GRID


def pair_scores(space: Space, a: Ints, b: Ints, *, unit: bool = False) -> Floats:
    """`unit` says that every vector has length 1 or 0, so that the distance follows from the cosine."""
    if unit and space.metric == "euclidean":
        return -np.sqrt(np.maximum(2 - 2 * pair_scores(replace(space, metric="cosine"), a, b), 0)) + 0.0
    if space.metric == "cosine" and len(a) > FEW_PAIRS:
        left, right = distinct(a), distinct(b)
        if len(left) < len(right):
            a, b, left, right = b, a, right, left
        if len(left) * len(right) < DENSE * len(a):
            return _by_products(space, a, b, left, right)
    return space.scores(a, b)


def _by_products(space: Space, a: Ints, b: Ints, left: Ints, right: Ints) -> Floats:
    """The same scores as pair by pair, from a few left items at a time against all right ones.

    The products are float64, as AUC turns on the order of so many scores that a float32 filter saves nothing.
    """
    height = max(BLOCK_CELLS // max(len(right), space.width), 1)
    blocks, columns = cut(len(left), height), places_by_number(right)
    block_of_item, rows = np.divmod(places_by_number(left), height)
    block_of = block_of_item.astype(np.min_scalar_type(len(blocks)))[a]
    lengths = np.sqrt(np.where(space.found, space.squares, 1))[:, None]
    rights, scores = space.doubles(right) / (lengths[right] / GRID), np.empty(len(a))

    def score(number: int) -> Ints:
        items, all_pairs, doubtful = left[blocks[number]], np.flatnonzero(block_of == number), []
        block = (space.doubles(items) / lengths[items]) @ rights.T
        for chunk in cut(len(all_pairs), _CHUNK):
            pairs = all_pairs[chunk]
            products = block.take(rows.take(a.take(pairs)) * len(right) + columns.take(b.take(pairs)))
            rounded = np.rint(products)
            scores[pairs] = rounded / GRID + 0.0
            doubtful.append(pairs.compress(np.abs(products - rounded) > 0.5 - _DOUBT))
        return np.concatenate(doubtful)

    with on_every_core(score, range(len(blocks))) as done:
        doubtful = np.concatenate(list(done))
    scores[doubtful] = space.scores(a[doubtful], b[doubtful])
    if not space.found.all():
        scores[~(space.found[a] & space.found[b])] = -np.inf
    return scores
