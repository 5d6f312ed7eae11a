"""What can be read from a list of trials without opening an image, as features for the audit."""

from collections.abc import Iterator

import numpy as np
import numpy.typing as npt
import polars as pl

from facebench.sealing.balance import Numbers
from facebench.sealing.names import Places, distinct, image_columns, places_in

Features = npt.NDArray[np.float32]
# The number of each pair's first image, and of its second.
Ends = tuple[Places, Places]
# A larger count would identify the image, and then a count that is one short tells the pair's own label.
MOST_NEIGHBOURS = 3


def name_clues(rows: pl.DataFrame) -> Features:
    names = rows.select(pl.all().cast(pl.String))
    clues = [clue for name in names.columns for clue in _of_name(pl.col(name))]
    if "image_a" in names:
        a, b = pl.col("image_a"), pl.col("image_b")
        clues += [(left - right).abs() for left, right in zip(_numbers(a), _numbers(b), strict=True)]
        # How far the two names agree, from the front and from the back.
        clues.append(pl.sum_horizontal(a.str.head(n) == b.str.head(n) for n in range(1, 65)))
        clues.append(pl.sum_horizontal(a.str.tail(n) == b.str.tail(n) for n in range(1, 17)))
        clues.append(a.str.replace(r"\d+\D*$", "") == b.str.replace(r"\d+\D*$", ""))
    features = names.select(clue.cast(pl.Float32).alias(str(at)) for at, clue in enumerate(clues))
    return features.fill_null(-1).to_numpy()


def _of_name(name: pl.Expr) -> Iterator[pl.Expr]:
    stem = name.str.replace(r"\.\w+$", "")
    yield from (name.rank("dense"), name.str.reverse().rank("dense"), stem.str.reverse().rank("dense"))
    yield from (name.str.len_chars(), *_numbers(name))


def _numbers(name: pl.Expr) -> list[pl.Expr]:
    """A name's first and last number."""
    return [name.str.extract(pattern).cast(pl.Int64, strict=False) for pattern in (r"(\d+)", r"(\d+)\D*$")]


def ends_of(trials: pl.DataFrame) -> Ends:
    images = distinct(trials[name] for name in image_columns(trials))
    return places_in(images, trials["image_a"]), places_in(images, trials["image_b"])


def graph_clues(ends: Ends, rows: Numbers) -> tuple[Features, Numbers]:
    """For the pairs at `rows`: their place in the graph of all pairs, and their connected part of it."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    left, right = ends
    size = int(max(left.max(), right.max())) + 1
    forward = coo_array((np.ones(len(left), np.float32), (left, right)), shape=(size, size)).tocsr()
    graph = forward + forward.T
    parts = connected_components(forward, directed=False)[1]
    degrees = graph.sum(axis=1)
    a, b = left[rows], right[rows]
    clues = [graph[a, b], graph[a].multiply(graph[b]).sum(axis=1), np.bincount(parts)[parts[a]]]
    clues.append(np.bincount(parts, degrees)[parts[a]])
    for by_image in (degrees, graph @ degrees / degrees):
        clues += [np.minimum(by_image[a], by_image[b]), np.maximum(by_image[a], by_image[b])]
    return np.column_stack(clues).astype(np.float32), parts[a]


def neighbour_clues(ends: Ends, rows: Numbers, genuine: npt.NDArray[np.bool_]) -> Features:
    """How many other genuine and impostor pairs each image of the pairs at `rows` is in.

    An entrant has no labels, but a face model's scores of the other pairs come close to them.
    """
    size = int(max(end.max() for end in ends)) + 1
    clues = []
    for kind in (genuine, ~genuine):
        counts = np.bincount(np.concatenate([end[kind] for end in ends]), minlength=size)
        a, b = (np.minimum(counts[end[rows]] - kind[rows], MOST_NEIGHBOURS) for end in ends)
        clues += [np.minimum(a, b), np.maximum(a, b)]
    return np.column_stack(clues).astype(np.float32)
