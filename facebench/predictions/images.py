"""Trials that a file names by their image, or by a pair's two images in either order."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import numpy.typing as npt
import polars as pl

from facebench.datasets.truth import Trials
from facebench.predictions.lookup import ABSENT, HashLookup, Places
from facebench.predictions.names import Names

# One number for each set of images; negative where one of them is unknown.
Codes = npt.NDArray[np.int64]


class Images:
    def __init__(self, trials: Trials) -> None:
        self.columns = [name for name in ("image", "image_a", "image_b") if name in trials.table]
        self.table = trials.table.select(self.columns)
        self.folds = trials.table.get_column("fold", default=None)
        self.aliases = trials.brief.aliases

    @cached_property
    def names(self) -> Names:
        sides = [side.unique().to_frame("image") for side in self.table]
        return Names(pl.concat(sides, how="vertical_relaxed").to_series().unique(), self.aliases)

    def share(self, cells: pl.DataFrame) -> float:
        """How many of these rows name the images of some trial."""
        return float(np.mean(self._lookup.find(pl.Series(self._key(self._sides(cells)))) != ABSENT))

    def disagree(self, cells: pl.DataFrame, trials: Places) -> npt.NDArray[np.bool_]:
        """For each row, whether its images are others than its trial's."""
        if cells.dtypes == self.table.dtypes and all(
            ours.gather(trials).equals(theirs) for ours, theirs in zip(self.table, cells, strict=True)
        ):
            return np.zeros(len(trials), bool)
        return np.not_equal(self._key(self._sides(cells)), self._keys[trials])

    def find(self, cells: pl.DataFrame, folds: pl.Series | None) -> tuple[Places, dict[int, int]]:
        """Each row's trial; and for trials that repeat another's images and have no row, that other."""
        sides = self._sides(cells)
        keys = self._key(sides)
        found = self._lookup.find(pl.Series(keys))
        rows_by_key = defaultdict(list)
        for row in np.flatnonzero(np.isin(keys, list(self._duplicates))):
            rows_by_key[keys[row]].append(row)
        copies = {}
        for key, rows in rows_by_key.items():
            trials = self._duplicates[key]
            # Sorted alike, rows and trials line up by side and by fold where these tell them apart.
            rows.sort(key=lambda row: (sides[0][row], 0 if folds is None else folds[int(row)] or 0))
            found[rows] = [trials[min(place, len(trials) - 1)] for place in range(len(rows))]
            if len(rows) == 1:
                copies.update(dict.fromkeys(trials[1:], trials[0]))
        return found, copies

    def _sides(self, cells: pl.DataFrame) -> list[Places]:
        return [self.names.find(side) for side in cells]

    def _key(self, sides: Sequence[Places]) -> Codes:
        low, high = np.minimum(sides[0], sides[-1]), np.maximum(sides[0], sides[-1])
        keys: Codes = low.astype(np.int64) * len(self.names.known) + high
        return keys

    @cached_property
    def _keys(self) -> Codes:
        return self._key(self._sides(self.table))

    @cached_property
    def _lookup(self) -> HashLookup:
        return HashLookup(pl.Series(self._keys))

    @cached_property
    def _duplicates(self) -> dict[int, list[int]]:
        """The trials that have the same images as another."""
        ordered = np.sort(self._keys)
        trials = np.flatnonzero(np.isin(self._keys, ordered[1:][ordered[1:] == ordered[:-1]]))
        duplicates = defaultdict(list)
        if len(trials):
            first_sides = self.names.find(self.table.to_series().gather(trials))
            folds = np.zeros(len(trials)) if self.folds is None else self.folds.gather(trials).to_numpy()
            for trial in trials[np.lexsort((folds, first_sides))].tolist():
                duplicates[int(self._keys[trial])].append(trial)
        return dict(duplicates)
