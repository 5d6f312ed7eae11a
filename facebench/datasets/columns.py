"""What the truths of several datasets share: ids, slice columns and orders."""

import hashlib
import re
from collections.abc import Iterable, Sequence

import polars as pl

from facebench.datasets.truth import SLICE_PREFIX, Brief, Truth

VERIFICATION = Brief("verification")


def pair_ids() -> pl.Expr:
    """p0001, p0002 and so on. The letter keeps them apart from row numbers."""
    return ("p" + pl.int_range(1, pl.len() + 1).cast(pl.String).str.zfill(4)).alias("id")


def pair_truth(pairs: pl.DataFrame, brief: Brief = VERIFICATION) -> Truth:
    return Truth(brief, pairs.select(pair_ids(), pl.all()))


def slice_column(name: str, values: pl.Series, order: Iterable[str]) -> pl.Series:
    present = set(values.unique())
    return values.cast(pl.Enum([value for value in order if value in present])).alias(SLICE_PREFIX + name)


def shuffled(names: Iterable[str], *, seed: str) -> list[str]:
    """An order drawn from hashes, which no machine, library version or order of input can change."""
    return sorted(names, key=lambda name: hashlib.sha256(f"{seed}:{name}".encode()).digest())


def dealt(names: Sequence[str], folds: int) -> dict[str, int]:
    """Each name's fold, from 1, dealt out like cards."""
    return {name: place % folds + 1 for place, name in enumerate(names)}


def naturally(values: Iterable[str]) -> list[str]:
    """Sorted with numbers by their size: -1, 2, 10, and 8-9 before 10+."""

    def key(value: str) -> tuple[list[str | float], str]:
        parts = re.split(r"((?:^-)?\d+(?:\.\d+)?)", value.casefold())
        return [float(part) if place % 2 else part for place, part in enumerate(parts)], value

    return sorted(values, key=key)
