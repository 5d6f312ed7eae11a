"""Truths that hold each pair in several versions, of which one is clean."""

import numpy as np
import numpy.typing as npt

from facebench.datasets.truth import Truth

# Two optional columns of a verification: a number that all versions of a pair share, and which is clean.
PAIR, CLEAN = "pair", "clean"


def clean_rows(truth: Truth) -> npt.NDArray[np.intp] | None:
    """The row of each trial's clean twin; -1 where a split has parted them. None if there are no twins."""
    if not {PAIR, CLEAN} <= set(truth.table.columns):
        return None
    pairs, clean = truth.table[PAIR].to_numpy(), truth.table[CLEAN].to_numpy()
    rows = np.full(int(pairs.max(initial=0)) + 1, -1, np.intp)
    rows[pairs[clean]] = np.flatnonzero(clean)
    return rows.take(pairs)
