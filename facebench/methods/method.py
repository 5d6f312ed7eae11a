"""What a reference method declares, and all that it is shown."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import polars as pl

from facebench.datasets.scut.landmarks import Shape
from facebench.datasets.truth import Brief
from facebench.tables.problems import Problem, Rejected

Floats = npt.NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Face:
    """What the method does not need is left empty."""

    path: Path
    points: Shape


@dataclass(frozen=True, eq=False)
class Fold:
    brief: Brief
    # `image`, or `image_a` and `image_b`, and `label`.
    train: pl.DataFrame
    # The same without `label`.
    test: pl.DataFrame
    # What `Method.measure` gave for each image. One whose landmark file is empty has no entry.
    measured: Mapping[str, npt.NDArray[Any]]
    # For lines of progress, as "Fold 2 of 5".
    title: str

    def features(self, images: Iterable[str]) -> Floats:
        return np.array([self.measured[image] for image in images])


@dataclass(frozen=True)
class Method:
    # By task. Each gives a row for each test row: a number, a class, or a number for each class.
    predictors: Mapping[str, Callable[[Fold], npt.NDArray[Any]]]
    # Sees one face and no label, so its results serve every fold.
    measure: Callable[[Face], Floats] | None = None
    # In its place, for a method that is quicker on many images at once.
    measure_all: Callable[[Mapping[str, Path]], Mapping[str, npt.NDArray[Any]]] | None = None
    needs_images: bool = False
    needs_landmarks: bool = False
    # True where a trial is two images, None where it may be one or two.
    on_pairs: bool | None = False
    # True where it shows its own progress within a fold.
    shows_progress: bool = False


def require_training(count: int, fewest: int, things: str) -> None:
    if count < fewest:
        raise Rejected(
            Problem(
                f"Too few {things} to train on: {count:,}, and the method needs {fewest}. It learns from "
                "the other folds or from the rows whose role is `train`, so add some."
            )
        )


def images_in(rows: pl.DataFrame) -> list[str]:
    columns = [rows[name] for name in ("image", "image_a", "image_b") if name in rows]
    return pl.concat(columns).unique().sort().to_list()


def unit_rows(values: Floats) -> Floats:
    """Each row at length 1, so that the product of two is their cosine. A row of zeros stays."""
    return np.asarray(values / np.linalg.norm(values, axis=1, keepdims=True).clip(1e-9))


def levelled(pixels: Floats) -> Floats:
    """Each image as one row, without its own brightness and contrast."""
    rows = pixels.reshape(len(pixels), -1)
    return unit_rows(rows - rows.mean(axis=1, keepdims=True))
