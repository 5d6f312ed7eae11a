"""The connected components of a graph. scipy has them too, but takes longer to import than LFW to score."""

import numpy as np

from facebench.metrics.estimate import Ints


def components(nodes: int, a: Ints, b: Ints) -> Ints:
    """Each node's component, numbered in the order of their lowest nodes. Edge i joins a[i] and b[i]."""
    roots = np.arange(nodes)
    while (apart := roots[a] != roots[b]).any():
        a, b = roots[a[apart]], roots[b[apart]]
        np.minimum.at(roots, np.maximum(a, b), np.minimum(a, b))
        while not np.array_equal(higher := roots[roots], roots):
            roots = higher
    return np.asarray(((roots == np.arange(nodes)).cumsum() - 1)[roots])
