"""Numbers for a truth's trials and subjects that do not depend on the order of the rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from facebench.metrics import hashing
from facebench.metrics.components import components
from facebench.metrics.distinct import distinct
from facebench.metrics.estimate import Ints

_MOST_IDS_TO_RANK = 1 << 18
_LONG = 1 << 22


def places(column: pl.Series, names: pl.Series) -> Ints:
    """Each cell's place among the names."""
    return column.replace_strict(names, pl.int_range(len(names), dtype=pl.Int32, eager=True)).to_numpy()


def _unique(column: pl.Series) -> pl.Series:
    if column.dtype.is_integer():
        return pl.Series(distinct(column.to_numpy())).cast(column.dtype)
    return column.unique()


@dataclass(frozen=True, eq=False)
class NamedSubjects:
    """From no column of names, from one, or from a pair's two."""

    columns: list[pl.Series]

    @cached_property
    def _names(self) -> pl.Series:
        return pl.concat(map(_unique, self.columns)).unique().sort()

    @cached_property
    def _numbers(self) -> list[Ints]:
        return [places(column, self._names) for column in self.columns]

    def of(self, rows: Ints | slice) -> list[Ints]:
        # Of a long list only a sample is asked for.
        if self.columns and not isinstance(rows, slice) and _LONG + 8 * len(rows) < len(self.columns[0]):
            return [places(column.gather(rows), self._names) for column in self.columns]
        return [column[rows] for column in self._numbers]


@dataclass(frozen=True, eq=False)
class DerivedSubjects:
    """Images that genuine pairs connect are one subject, and any other image is a subject of its own.

    Only the genuine pairs and the rows that are asked for are read, so a long list costs little.
    """

    images: list[pl.Series]
    genuine: pl.Series

    @cached_property
    def _linked(self) -> tuple[Ints, Ints]:
        """The ascending keys of the images in genuine pairs, and each one's subject."""
        rows = self.genuine.arg_true()
        ends = np.concatenate([hashing.keys_of(column[rows]) for column in self.images])
        keys, nodes = np.unique(ends, return_inverse=True)
        return keys, components(len(keys), nodes[: len(rows)], nodes[len(rows) :])

    def of(self, rows: Ints | slice) -> list[Ints]:
        return [self._subjects(hashing.keys_of(column[rows])) for column in self.images]

    def _subjects(self, images: Ints) -> Ints:
        keys, subjects = self._linked
        alone = len(keys) + hashing.short(images)
        if not len(keys):
            return alone
        nearest = keys.searchsorted(images).clip(max=len(keys) - 1)
        return np.where(keys[nearest] == images, subjects[nearest], alone)


@dataclass(frozen=True, eq=False)
class Units:
    ids: pl.Series
    subjects: NamedSubjects | DerivedSubjects

    @cached_property
    def trials(self) -> Ints:
        if len(self.ids) <= _MOST_IDS_TO_RANK:
            return (self.ids.rank("ordinal") - 1).to_numpy()
        return hashing.keys_of(self.ids)


def units_of(table: pl.DataFrame, subject_columns: tuple[str, ...]) -> Units:
    named, images = (_alike(table, names) for names in (subject_columns, ("image_a", "image_b")))
    if not named and len(images) == 2 and table["label"].dtype == pl.Boolean:
        return Units(table["id"], DerivedSubjects(images, table["label"]))
    return Units(table["id"], NamedSubjects(named))


def _alike(table: pl.DataFrame, names: tuple[str, ...]) -> list[pl.Series]:
    """The first two of these columns that the table has, in one type."""
    columns = [table[name] for name in names if name in table][:2]
    mixed = len({column.dtype for column in columns}) > 1
    return [column.cast(pl.String) for column in columns] if mixed else columns
