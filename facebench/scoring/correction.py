"""Finds the trials of a corrected truth among those that earlier submissions answered."""

from functools import lru_cache

import numpy as np
import numpy.typing as npt
import polars as pl

from facebench.datasets.truth import Truth
from facebench.tables.problems import Problem, Rejected


@lru_cache(maxsize=4)
def earlier_rows(truth: Truth, earlier: Truth) -> npt.NDArray[np.uint32]:
    """For each trial of `truth`, its row in `earlier`."""
    if truth.brief != earlier.brief:
        raise Rejected(Problem("The task, scale, classes or gallery differ from those that were answered."))
    tables = truth.table, earlier.table
    key = [name for name in ("image", "image_a", "image_b") if all(name in table for table in tables)]
    # A published list's ids are positions, which shift when a line is removed; its images do not.
    if not key or any(table.select(key).is_duplicated().any() for table in tables):
        key = ["id", *key]
    now, before = (table.select(pl.col(key).cast(pl.String)) for table in tables)
    rows = now.join(before.with_row_index("row"), on=key, how="left", maintain_order="left")["row"]
    if rows.has_nulls():
        raise Rejected(
            Problem(f"{rows.null_count():,} of the trials are not among those that were answered.")
        )
    return rows.to_numpy()
