"""An existing pair list, as the pairs of a quality study."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from facebench.api.protocol import load
from facebench.datasets.columns import VERIFICATION, shuffled
from facebench.datasets.truth import Truth
from facebench.scoring.registry import task_of
from facebench.sealing.folders import match_names
from facebench.tables.problems import Problem, Rejected, listed

SIDES = ("image_a", "image_b")


def read_list(kind: str, path: Path, protocol: str | None) -> Truth:
    """A table says nothing of its task, and here it can have only one."""
    return load(kind, path, protocol=protocol, task=VERIFICATION.task if kind == "table" else None).spec.truth


def given_pairs(
    truth: Truth, images: Mapping[str, Sequence[str]], *, place: str, pairs: int | None, seed: int
) -> pl.DataFrame:
    """The list's pairs, or so many of them, under their paths in `images`, which were read from `place`."""
    table = truth.table
    if not (task_of(truth.brief).matches_pairs and {*SIDES, "fold"} <= set(table.columns)):
        raise Rejected(Problem("The list must be a verification that names each pair's images and fold."))
    table = table.select("label", "fold", pl.col(SIDES).cast(pl.String)).with_row_index("id")
    folds = table["fold"].n_unique()
    if folds < 2 or table.n_unique(["fold", "label"]) < 2 * folds:
        raise Rejected(Problem("The list needs two folds or more, each with genuine and impostor pairs."))
    if pairs:
        table = _sample(table, pairs, seed)
    subjects = {path: subject for subject, paths in images.items() for path in paths}
    names = sorted({*table["image_a"], *table["image_b"]})
    paths = match_names(names, list(subjects), place=place)
    table = table.with_columns(pl.col(SIDES).replace_strict(names, paths))
    # QLFW's lists have no labels but their subjects' names.
    a, b = (pl.col(side).replace_strict(subjects) for side in SIDES)
    if wrong := table.filter((a == b) != pl.col("label")).select(pl.format("{} {}", *SIDES)).rows():
        cause = f"The labels of {listed([pair for (pair,) in wrong])} disagree with the images' subjects."
        raise Rejected(Problem(f"{cause} Correct the list, or the images' folders.", file=place))
    return table


def _sample(table: pl.DataFrame, pairs: int, seed: int) -> pl.DataFrame:
    """As many of each label from each fold. A larger sample holds a smaller one."""
    parts = table.partition_by("fold", "label")
    step, most = len(parts), len(parts) * min(map(len, parts))
    if pairs % step or pairs > most:
        cause = f"This list gives from {step:,} to {most:,} pairs, in steps of {step}, so not {pairs:,}."
        raise Rejected(Problem(f"{cause} Change --pairs."))
    order = (shuffled(map(str, part["id"]), seed=str(seed)) for part in parts)
    return table[sorted(int(row) for rows in order for row in rows[: pairs // step])]
