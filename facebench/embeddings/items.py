"""The vectors of what a truth's rows name: its images, or its templates."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from facebench.datasets.truth import Truth
from facebench.embeddings.pooling import pooled
from facebench.embeddings.space import Space
from facebench.embeddings.vectors import Vectors
from facebench.metrics.estimate import Ints
from facebench.predictions.lookup import ABSENT
from facebench.predictions.names import Names
from facebench.tables.problems import Problem, Rejected, quoted


@dataclass(frozen=True, eq=False)
class Items:
    space: Space
    names: Names
    are_templates: bool = False

    @classmethod
    def of(cls, vectors: Vectors, truth: Truth) -> "Items":
        assert vectors.images
        images = cls(Space(vectors.matrix, vectors.rows, vectors.metric), vectors.images)
        if (members := members_of(truth)) is None:
            return images
        names, templates = pooled(images.space.take(images.find(members["image"])), members)
        return cls(Space(templates, np.arange(len(names)), vectors.metric), Names(names), are_templates=True)

    def find(self, names: pl.Series) -> Ints:
        places = self.names.find(names)
        if places.min() == ABSENT and self.are_templates:
            cause = (
                f"The dataset's lists have no image of the template {quoted(names[int(places.argmin())])}."
            )
            raise Rejected(Problem(f"{cause} Download them again."))
        if places.min() == ABSENT:
            raise ValueError("The vectors were checked against another protocol's trials.")
        return places

    def of_rows(self, truth: Truth) -> Ints:
        return self.find(truth.table["image" if "image" in truth.table else "id"])


def members_of(truth: Truth) -> pl.DataFrame | None:
    """Each template's images, where the truth has templates."""
    return truth.images if truth.images is not None and "template" in truth.images else None
