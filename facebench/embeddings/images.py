"""The images that a protocol needs embeddings of: the rows of images.csv."""

from collections.abc import Iterable
from itertools import chain
from weakref import WeakKeyDictionary

import polars as pl

from facebench.datasets.truth import Trials
from facebench.predictions.names import Names
from facebench.scoring.registry import task_of
from facebench.tables.problems import Problem, Rejected

_known: WeakKeyDictionary[Trials, Names] = WeakKeyDictionary()


def takes_embeddings(trials: Trials) -> bool:
    """A pair list that names no images takes two rows for each pair, which a sealed one cannot."""
    if task_of(trials.brief).matches_pairs:
        return "image_a" in trials.table or trials.images is not None or not trials.sealed
    return bool(trials.brief.gallery) or trials.images is not None


def require_embeddings(trials: Trials) -> None:
    if not takes_embeddings(trials):
        cause = "This protocol does not compare named images, so embeddings cannot answer it."
        raise Rejected(Problem(f"{cause} Give one answer for each trial."))


def images_of(trials: Trials) -> pl.Series:
    """Each image once: the dataset's own list, or the trials' as they first appear and then the gallery's.

    It uses none of polars' threads, so it is safe in a forked data loader.
    """
    if trials.images is not None:
        return trials.images.alias("image")
    sides = [side for side in trials.table if side.name.startswith("image")] or [trials.table["id"]]
    tried = dict.fromkeys(chain.from_iterable(zip(*sides, strict=True)))
    if all(side.dtype.is_integer() for side in sides) and not trials.brief.gallery:
        return pl.Series("image", list(tried), pl.Int64)
    names = chain(map(str, tried), (image for image, _ in trials.brief.gallery))
    return pl.Series("image", list(dict.fromkeys(names)), pl.String)


def dataset_images(protocols: Iterable[Trials]) -> pl.Series:
    """The images of those protocols that take embeddings, each once. A sealed dataset's are sorted by name,
    as its own order would tell which protocols an image serves.
    """
    taking = [trials for trials in protocols if takes_embeddings(trials)]
    frames = [images_of(trials).to_frame() for trials in taking] or [
        pl.DataFrame(schema={"image": pl.String})
    ]
    images = pl.concat(frames, how="vertical_relaxed").to_series().unique(maintain_order=True)
    return images.sort() if any(trials.sealed for trials in taking) else images


def names_of(trials: Trials) -> Names:
    """The images with their index, which is kept for as long as the trials are."""
    if trials not in _known:
        _known[trials] = Names(images_of(trials), trials.brief.aliases)
    return _known[trials]
