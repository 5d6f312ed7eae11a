"""Where a probe's own subject stands in the gallery."""

import numpy as np

from facebench.metrics.estimate import Floats, Ints


def ranks(scores: Floats, true: Ints) -> Ints:
    """One plus the other subjects that score at least as high as the true one."""
    return np.asarray(np.count_nonzero(scores >= np.take_along_axis(scores, true[:, None], axis=1), axis=1))


def cmc(probe_ranks: Ints, subjects: int) -> Floats:
    """The share of probes at each rank from 1 to `subjects`, or better."""
    return np.asarray(np.bincount(probe_ranks - 1, minlength=subjects).cumsum() / len(probe_ranks))
