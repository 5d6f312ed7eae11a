"""Which rows a method learns from, and which it then predicts. No test label passes this module."""

from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from facebench.datasets.columns import dealt, shuffled
from facebench.datasets.spec import ProtocolSpec

INNER_FOLDS = 5


class Part(NamedTuple):
    train: pl.DataFrame
    test: pl.DataFrame


def parts_of(protocol: ProtocolSpec) -> list[Part]:
    """Each trial is among the test rows of exactly one part."""
    return [Part(_shown(train, "label"), _shown(test, "id")) for train, test in _divided(protocol)]


def _divided(protocol: ProtocolSpec) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    table, gallery = protocol.truth.table, protocol.truth.brief.gallery
    if gallery:
        yield pl.DataFrame(gallery, schema=["image", "label"], orient="row"), table
    elif "train.csv" in protocol.materials:
        yield protocol.materials["train.csv"], table
    elif "fold" in table:
        yield from _held_out(table, table["fold"])
    elif "role" in table:
        train, test = (table.filter(role=role) for role in ("train", "test"))
        yield train, test
        # The threshold is fitted on the training pairs' scores, so these too come from held-out folds.
        owners = next(train[name] for name in ("subject_a", "image_a", "id") if name in train).cast(pl.String)
        inner = dealt(shuffled(set(owners), seed="inner"), INNER_FOLDS)
        yield from _held_out(train, owners.replace_strict(inner))
    else:
        yield table.clear(), table


def _held_out(table: pl.DataFrame, folds: pl.Series) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    return ((table.filter(folds != fold), table.filter(folds == fold)) for fold in folds.unique().sort())


def _shown(rows: pl.DataFrame, column: str) -> pl.DataFrame:
    """The images and one column more. Subjects and slices stay behind, as they can tell the label."""
    if "image_a" in rows:
        return rows.select(column, pl.col("image_a", "image_b").cast(pl.String))
    return rows.select(column, image=pl.col("image" if "image" in rows else "id").cast(pl.String))
