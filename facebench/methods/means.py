"""The simplest baselines, which predict from the training labels and look at no face."""

from collections import Counter
from typing import Any

import numpy as np
import numpy.typing as npt
import polars as pl

from facebench.datasets.scut.labels import image_name
from facebench.methods.method import Fold, Method, require_training
from facebench.tables.problems import Problem, Rejected, quoted

TASKS = ("regression", "classification", "distribution")


def _typical(labels: pl.Series) -> Any:
    """The mean rating or distribution, or the commonest class."""
    if labels.dtype == pl.String:
        return Counter(labels.sort()).most_common(1)[0][0]
    return labels.to_numpy().mean(axis=0)


def _mean(fold: Fold) -> npt.NDArray[Any]:
    require_training(len(fold.train), 1, "rows")
    return np.array([_typical(fold.train["label"])] * len(fold.test))


def _subset_mean(fold: Fold) -> npt.NDArray[Any]:
    subsets = pl.Series([_subset(image) for image in fold.train["image"]])
    typical = {subset: _typical(fold.train["label"].filter(subsets == subset)) for subset in set(subsets)}
    rows = zip(fold.test["image"], _mean(fold), strict=True)
    return np.array([typical.get(_subset(image), overall) for image, overall in rows])


def _subset(image: str) -> str:
    if not (name := image_name(image)):
        cause = f"{quoted(image)} names no subset of SCUT-FBP5500, as `AF1.jpg` does. Use the method mean."
        raise Rejected(Problem(cause))
    return name[:2]


MEAN = Method(dict.fromkeys(TASKS, _mean), on_pairs=None)
SUBSET_MEAN = Method(dict.fromkeys(TASKS, _subset_mean))
