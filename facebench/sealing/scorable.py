"""Whether each side of a split can be scored from its own rows alone."""

import polars as pl

from facebench.datasets.truth import Truth
from facebench.scoring.registry import task_of


def unscorable(truth: Truth) -> str | None:
    """The first cause, as a sentence without its full stop."""
    for side in ("public", "private"):
        rows = truth.table.select(pl.col("^(label|fold|role)$").filter(pl.col("split") == side))
        if rows.is_empty():
            return f"The {side} split has no trials"
        if lack := task_of(truth.brief).lack(rows, truth.table):
            return f"The {side} split has {lack}"
    return None
