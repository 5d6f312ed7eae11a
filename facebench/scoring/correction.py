"""Lays a corrected truth beside an earlier one: which trials are the same, and what has changed."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import numpy.typing as npt
import polars as pl

from facebench.datasets.truth import SEALED_COLUMNS, SLICE_PREFIX, Truth
from facebench.embeddings.images import images_of
from facebench.tables.problems import Problem, Rejected

IMAGES = ("image", "image_a", "image_b")
# Rows of a table, or all of them in their order.
Rows = npt.NDArray[np.uint32] | slice


@dataclass(frozen=True)
class Changes:
    labels: int
    removed: int
    added: int
    # As `camera=phone`.
    slices_lost: tuple[str, ...]
    # What else differs: columns such as `fold`, or parts of the brief such as `scale`.
    others: tuple[str, ...]


def same_trials(truth: Truth, earlier: Truth) -> bool:
    """Whether both ask the same, in the same order."""
    return truth.brief == earlier.brief and _same_rows(truth, earlier)


def earlier_rows(truth: Truth, earlier: Truth) -> Rows:
    """For each trial of `truth`, its row in `earlier`."""
    if truth.brief != earlier.brief:
        raise Rejected(Problem("The task, scale, classes or gallery differ from those that were answered."))
    rows = _matched(truth, earlier)
    if rows is None:
        return slice(None)
    if rows.has_nulls():
        raise Rejected(
            Problem(f"{rows.null_count():,} of the trials are not among those that were answered.")
        )
    return rows.to_numpy()


@lru_cache(maxsize=4)
def require_images(truth: Truth, earlier: Truth) -> None:
    """Embeddings of the images of `earlier` answer any truth that has no other images."""
    now, before = (images_of(each.trials(sealed=False)).cast(pl.String) for each in (truth, earlier))
    if new := int((~now.is_in(before.implode())).sum()):
        raise Rejected(Problem(f"{new:,} of the images are not among those that were embedded."))


def moves_split(truth: Truth, earlier: Truth) -> bool:
    if "split" not in truth.table or "split" not in earlier.table:
        return False
    # Where the sides share no subject, an image that is given another subject goes to that one's side.
    by_subject = truth.images is not None and "split" in truth.images
    return _differing("split", truth, earlier) > (_differing("label", truth, earlier) if by_subject else 0)


def changes(truth: Truth, earlier: Truth) -> Changes:
    rows = _matched(truth, earlier)
    added = 0 if rows is None else rows.null_count()
    now, before = set(truth.table.columns), set(earlier.table.columns)
    others = [
        name
        for name in sorted((now | before) - {"id", "label", *IMAGES})
        if not name.startswith("source_") and (name not in now & before or _differing(name, truth, earlier))
    ]
    others += [name for name, part in vars(truth.brief).items() if part != getattr(earlier.brief, name)]
    kept = set(_slices(truth))
    return Changes(
        labels=_differing("label", truth, earlier),
        removed=earlier.table.height - (truth.table.height - added),
        added=added,
        slices_lost=tuple(name for name in _slices(earlier) if name not in kept),
        others=tuple(others),
    )


def _slices(truth: Truth) -> list[str]:
    return [
        f"{name}={value}"
        for name in truth.slice_names
        for value in truth.table[SLICE_PREFIX + name].unique().drop_nulls().sort()
    ]


def _differing(name: str, truth: Truth, earlier: Truth) -> int:
    """In how many of the trials that both have does this column differ?"""
    now, before = truth.table[name], earlier.table[name]
    if (rows := _matched(truth, earlier)) is not None:
        now, before = now.filter(rows.is_not_null()), before.gather(rows.drop_nulls())
    if now.dtype != before.dtype and (now.dtype.is_nested() or before.dtype.is_nested()):
        return len(now)
    now, before = _alike(now, before)
    return int(now.ne_missing(before).sum())


def _alike(a: pl.Series, b: pl.Series) -> tuple[pl.Series, pl.Series]:
    """In one type. Text takes many times the memory of numbers, so it is the last resort."""
    if a.dtype == b.dtype:
        return a, b
    common = pl.Int128 if a.dtype.is_integer() and b.dtype.is_integer() else pl.String
    return a.cast(common), b.cast(common)


def _same_rows(truth: Truth, earlier: Truth) -> bool:
    now, before = (
        each.table.select(pl.selectors.by_name(SEALED_COLUMNS, require_all=False))
        for each in (truth, earlier)
    )
    return now.schema == before.schema and now.equals(before)


@lru_cache(maxsize=4)
def _matched(truth: Truth, earlier: Truth) -> pl.Series | None:
    """Each trial's row in `earlier`, null for a new trial. None where every trial keeps its row."""
    if _same_rows(truth, earlier):
        return None
    tables = truth.table, earlier.table
    key = [name for name in IMAGES if all(name in table for table in tables)]
    # A published list's ids are positions, which shift when a line is removed; its images do not.
    if not key or any(table.select(key).n_unique() < table.height for table in tables):
        key = ["id", *key]
    now, before = map(
        pl.DataFrame, zip(*(_alike(tables[0][name], tables[1][name]) for name in key), strict=True)
    )
    return now.join(before.with_row_index("row"), on=key, how="left", maintain_order="left")["row"]
