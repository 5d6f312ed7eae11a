"""A wrong order of rows, which only the labels reveal. Telling of it leaks, so this serves open protocols."""

import math

import numpy as np
import polars as pl

from facebench.datasets.truth import Truth
from facebench.embeddings.items import members_of
from facebench.embeddings.space import Space
from facebench.embeddings.vectors import Vectors
from facebench.metrics.estimate import Ints
from facebench.metrics.roc import Roc
from facebench.scoring.layout import per_truth
from facebench.scoring.registry import task_of
from facebench.tables.problems import Problem, Rejected

# So many pairs of each kind show that a good model beats chance. A weak one may need the larger sample.
SAMPLE = 300
LARGE_SAMPLE = 20_000
# The sample is drawn from about so many pairs of its kind at most.
MOST_LISTED = 1_000_000

Sample = list[tuple[Ints, pl.Series, pl.Series]]


def check_order(vectors: Vectors, truth: Truth) -> None:
    """Rows without names must beat chance."""
    if not (
        vectors.named_by
        or _beats_chance(vectors, _small_sample(truth))
        or _beats_chance(vectors, _sample(truth, LARGE_SAMPLE))
    ):
        cause = "The rows have no names and do no better than chance, so they are probably in another order."
        remedy = "Give the images' names beside the matrix (from Python, `images=`): then any result stands."
        raise Rejected(Problem(f"{cause} {remedy}"))


def _beats_chance(vectors: Vectors, sample: Sample) -> bool:
    """True also where the sample cannot tell."""
    space, sides = Space(vectors.matrix, vectors.rows, vectors.metric), []
    for rows, a, b in sample:
        if not len(rows):
            return True
        pairs = (
            (vectors.images.find(a), vectors.images.find(b)) if vectors.images else (2 * rows, 2 * rows + 1)
        )
        sides.append(np.sort(space.sample_scores(*pairs)))
    genuine, impostor = (side[side > -np.inf] for side in sides)
    if not (count := len(genuine) * len(impostor)):
        return True
    error = math.sqrt((len(genuine) + len(impostor) + 1) / (3 * count))
    return 2 * Roc.of(genuine, impostor).auc() - 1 > min(3 * error, 0.5)


@per_truth
def _small_sample(truth: Truth) -> Sample:
    return _sample(truth, SAMPLE)


def _sample(truth: Truth, size: int) -> Sample:
    """The rows and images of some genuine and some impostor pairs. One image stands for a template."""
    pairs = truth.table if task_of(truth.brief).matches_pairs else _neighbours(truth)
    samples: Sample = []
    labels = pairs["label"].to_numpy()
    for is_of_kind in (labels, ~labels):
        stride = int(np.count_nonzero(is_of_kind)) // MOST_LISTED + 1
        rows = stride * np.flatnonzero(is_of_kind[::stride])
        rows = rows[:: max(1, len(rows) // size)]
        sides = [pairs[name if name in pairs else "id"].gather(rows) for name in ("image_a", "image_b")]
        if (members := members_of(truth)) is not None:
            firsts = members.filter(pl.col("template").is_first_distinct())
            templates = firsts["template"].cast(pl.String)
            sides = [
                side.cast(pl.String).replace_strict(templates, firsts["image"], default=None)
                for side in sides
            ]
        samples.append((rows, sides[0], sides[1]))
    return samples


def _neighbours(truth: Truth) -> pl.DataFrame:
    """Pairs of images in the order of their subjects: each with the next, and with a distant one."""
    table = truth.table
    subjects = table["label"].unique(maintain_order=True).head(10 * SAMPLE)
    rows = table.filter(pl.col("label").is_in(subjects.implode()))
    images = rows.select(image=pl.col("image" if "image" in table else "id").cast(pl.String), subject="label")
    wanted = set(subjects)
    gallery = [entry for entry in truth.brief.gallery if entry[1] in wanted]
    ordered = pl.concat([images, pl.DataFrame(gallery, images.schema, orient="row")]).sort("subject", "image")
    return pl.concat(
        ordered.select(
            image_a="image",
            image_b=pl.col("image").shift(step),
            label=pl.col("subject") == pl.col("subject").shift(step),
        ).slice(step)
        for step in (1, len(ordered) // 2)
    )
