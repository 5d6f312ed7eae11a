"""Columns that the truths of several datasets have."""

import hashlib
from collections.abc import Iterable, Sequence

import polars as pl

from benchmark.datasets.truth import SLICE_PREFIX


def pair_ids() -> pl.Expr:
    """p0001, p0002 and so on. The letter keeps them apart from row numbers and safe in a spreadsheet."""
    return ("p" + pl.int_range(1, pl.len() + 1).cast(pl.String).str.zfill(4)).alias("id")


def slice_column(name: str, values: pl.Series, order: Iterable[str]) -> pl.Series:
    present = set(values.unique())
    return values.cast(pl.Enum([value for value in order if value in present])).alias(SLICE_PREFIX + name)


def shuffled(names: Iterable[str], *, seed: str) -> list[str]:
    """An order drawn from hashes, which no machine, library version or order of input can change."""
    return sorted(names, key=lambda name: hashlib.sha256(f"{seed}:{name}".encode()).digest())


def dealt(names: Sequence[str], folds: int) -> dict[str, int]:
    """Each name's fold, from 1, dealt out like cards."""
    return {name: place % folds + 1 for place, name in enumerate(names)}
