"""What an identification needs to know of a probe's scores: the same from a matrix and from embeddings."""

from itertools import accumulate, pairwise

import numpy as np
import numpy.typing as npt
import polars as pl

from facebench.datasets.truth import Brief, Truth
from facebench.metrics.estimate import Floats, Ints
from facebench.metrics.identification import ranks
from facebench.scoring.layout import per_truth

# One probe's search of one gallery. `score` is with its own subject; a stranger has its highest, and rank 0.
SEARCH = np.dtype([("rank", "<i4"), ("score", "<f8"), ("failed", "?")])
Searches = npt.NDArray[np.void]
STRANGER = -1


def galleries(brief: Brief) -> list[slice]:
    """Each gallery's subjects among `brief.classes`."""
    return [slice(*ends) for ends in pairwise(accumulate(brief.galleries or [len(brief.classes)], initial=0))]


def subject_places(subjects: pl.Series, brief: Brief) -> Ints:
    places = pl.int_range(len(brief.classes), dtype=pl.Int32, eager=True)
    return subjects.replace_strict(
        pl.Series(brief.classes, dtype=pl.String), places, default=STRANGER
    ).to_numpy()


@per_truth
def mates_of(truth: Truth) -> list[Ints]:
    """For each gallery, each probe's place among its subjects, or STRANGER."""
    places = subject_places(truth.table["label"], truth.brief)
    return [
        np.where((part.start <= places) & (places < part.stop), places - part.start, STRANGER)
        for part in galleries(truth.brief)
    ]


def searches_of(scores: Floats, truth: Truth) -> Searches:
    """By probe and gallery, from a score for each probe and subject."""
    searches = np.zeros((len(scores), len(galleries(truth.brief))), SEARCH)
    for found, part, mates in zip(searches.T, galleries(truth.brief), mates_of(truth), strict=True):
        own, highest = scores[np.arange(len(scores)), part.start + mates.clip(0)], scores[:, part].max(axis=1)
        found["rank"] = np.where(mates == STRANGER, 0, ranks(scores[:, part], mates.clip(0)))
        found["score"] = np.where(mates == STRANGER, highest, own)
        found["failed"] = highest == -np.inf
    return searches
