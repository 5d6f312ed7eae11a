"""What scoring needs to know of a truth, worked out once: its folds, slices and sampling units."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar, cast
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from facebench.datasets.truth import SLICE_PREFIX, Truth
from facebench.metrics.estimate import Bools, Ints
from facebench.metrics.sampling_error import Clusters
from facebench.scoring.units import Units, places, units_of

T = TypeVar("T")
SUBJECT_COLUMNS = ("subject_a", "subject_b", "subject")


def per_truth(work: Callable[[Truth], T]) -> Callable[[Truth], T]:
    """Keep the answer for as long as the truth lives. The answer must not refer to the truth."""
    answers: WeakKeyDictionary[Truth, T] = WeakKeyDictionary()

    def cached(truth: Truth) -> T:
        if truth not in answers:
            answers[truth] = work(truth)
        return answers[truth]

    return cached


@per_truth
def class_labels(truth: Truth) -> Ints:
    return places(truth.table["label"], pl.Series(truth.brief.classes, dtype=pl.String))


@dataclass(frozen=True, eq=False)
class Group:
    """Some of a truth's trials. All of them are a `slice`, which indexes without a copy."""

    units: Units
    rows: Ints | slice

    def __len__(self) -> int:
        return len(self.units.ids if isinstance(self.rows, slice) else self.rows)

    def take(self, chosen: Ints) -> "Group":
        return Group(self.units, chosen if isinstance(self.rows, slice) else self.rows[chosen])

    def where(self, chosen: Bools) -> "Group":
        return self.take(np.flatnonzero(chosen))

    @property
    def trials(self) -> Ints:
        return self.units.trials[self.rows]

    @property
    def subjects(self) -> list[Ints]:
        return self.units.subjects.of(self.rows)

    @cached_property
    def clusters(self) -> Clusters:
        return Clusters(self.trials, self.subjects)

    def split(self, column: pl.Series) -> dict[int, "Group"]:
        """The trials under each number in the column, in ascending order."""
        table = pl.DataFrame({"key": column[self.rows]}).with_row_index().drop_nulls()
        groups = table.group_by("key").agg("index").sort("key")
        return {
            key: self.take(chosen.to_numpy().astype(np.intp)) for key, chosen in zip(*groups, strict=True)
        }


@dataclass(frozen=True, eq=False)
class Layout:
    """Training rows are in no group, and no fold or slice is empty."""

    whole: Group
    training: Bools | None
    folds: dict[int, Group]
    slices: dict[tuple[str, str], Group]

    @cached_property
    def slicings(self) -> dict[str, dict[str, Group]]:
        """The slices of each way of slicing, by their values."""
        slicings: dict[str, dict[str, Group]] = {}
        for (by, value), group in self.slices.items():
            slicings.setdefault(by, {})[value] = group
        return slicings

    @cached_property
    def by_fold(self) -> Group:
        """The folds' trials, one fold after another."""
        return Group(self.whole.units, np.concatenate([fold.rows for fold in self.folds.values()]))


def lay_out(truth: Truth, subject_columns: tuple[str, ...]) -> Layout:
    table = truth.table
    whole = Group(units_of(table, subject_columns), slice(None))
    training = None
    if "role" in table and (is_training := table["role"].cast(pl.String) == "train").any():
        training = is_training.to_numpy()
        whole = whole.where(~training)
    slices: dict[tuple[str, str], Group] = {}
    for by in truth.slice_names:
        column = table[SLICE_PREFIX + by]
        values = cast(pl.Enum, column.dtype).categories
        slices |= {(by, values[place]): group for place, group in whole.split(column.to_physical()).items()}
    return Layout(whole, training, whole.split(table["fold"]) if "fold" in table else {}, slices)


@per_truth
def layout_of(truth: Truth) -> Layout:
    return lay_out(truth, SUBJECT_COLUMNS)


def rows_by_fold(rows: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """Each fold's rows, under the words that name the fold in a message."""
    if "fold" not in rows:
        return {"": rows}
    folds = rows.partition_by("fold", as_dict=True)
    return {f" in fold {fold}": folds[fold,] for (fold,) in sorted(folds)}
