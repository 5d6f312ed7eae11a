"""Choosing whole groups of trials so that the public ones are a fair share of every kind of trial."""

import numpy as np
import numpy.typing as npt
import polars as pl

from facebench.datasets.truth import Truth
from facebench.sealing.names import Words

Rows = npt.NDArray[np.bool_]
Numbers = npt.NDArray[np.integer]

PUBLIC_SHARE = 0.3
# More groups than this are bundled at random, which bounds the search and costs no balance.
BUNDLES = 2048
RATING_BANDS = 10


def ratings(truth: Truth) -> pl.Series | None:
    """Each trial's rating, or its distribution's mean bin. None where the labels are classes."""
    labels = truth.table["label"]
    if labels.dtype == pl.Array:
        return pl.Series(labels.to_numpy() @ np.arange(len(truth.brief.classes)))
    return labels if labels.dtype.is_float() else None


def cells(truth: Truth) -> list[Numbers]:
    """The ways to sort trials into kinds: all together, by label, and by label within fold and role."""
    table, rated = truth.table, ratings(truth)
    labels = table["label"].rank("dense").to_numpy() if rated is None else _bands(rated.to_numpy())
    cell = labels = dense(labels)
    for name in ("fold", "role"):
        if name in table:
            part = table[name].rank("dense").to_numpy()
            cell = dense(cell * (int(part.max()) + 1) + part)
    return [np.zeros(len(table), np.uint32), labels, cell]


def _bands(rated: npt.NDArray[np.float64]) -> Numbers:
    """Of equal size, but that equal ratings share the band of the first of them."""
    lasts = -(-np.arange(1, RATING_BANDS) * len(rated) // RATING_BANDS) - 1
    return np.searchsorted(np.sort(rated)[lasts], rated)


def dense(values: Numbers) -> Numbers:
    """Each value's place among the distinct values, from 0."""
    if values.max() < 4 * len(values):
        return (np.cumsum(np.bincount(values.astype(np.intp)) > 0) - 1)[values]
    return np.unique(values, return_inverse=True)[1]


def draw_public(
    groups: Numbers, secrets: Words, kinds: list[Numbers], *, leaning: npt.NDArray[np.float64]
) -> Rows:
    """Which rows are public. `leaning` fixes a row: above 0 public, below 0 private. The rest are drawn."""
    from scipy.sparse import coo_array, hstack

    words = np.zeros(int(groups.max()) + 1, np.uint64)
    np.add.at(words, groups, secrets)
    bundle_of = np.empty(len(words), np.int32)
    bundle_of[np.argsort(words)] = np.arange(len(words)) * BUNDLES // len(words)
    bundles = bundle_of[groups]
    # Two more bundles hold what is settled.
    bundles[leaning > 0], bundles[leaning < 0] = BUNDLES, BUNDLES + 1
    counts = hstack(
        [
            coo_array((np.ones(len(kind)), (bundles, kind)), shape=(BUNDLES + 2, int(kind.max()) + 1)).tocsr()
            for kind in kinds
        ]
    )
    totals = counts.sum(axis=0)
    # A kind that lies in one bundle cannot be shared out, and would only pull that bundle private.
    weights = ((counts > 0).sum(axis=0) > 1) / np.maximum(totals, 1)
    sizes = counts.power(2) @ weights
    public = np.arange(BUNDLES + 2) < PUBLIC_SHARE * BUNDLES
    public[BUNDLES] = True
    # From that random start, move the bundle that most lowers the chi-squared distance from fair shares.
    while True:
        surplus = counts.T @ public.astype(float) - PUBLIC_SHARE * totals
        change = (np.where(public, -2, 2) * (counts @ (surplus * weights)) + sizes)[:BUNDLES]
        if change.min() > -1e-9:
            return public[bundles]
        public[change.argmin()] ^= True
