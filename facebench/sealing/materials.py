"""The lists that entrants may download beside the trials."""

from collections.abc import Sequence

import polars as pl

from facebench.datasets.truth import Brief
from facebench.sealing.names import Names, distinct, image_columns, subject_columns


def gallery_table(brief: Brief) -> pl.DataFrame:
    return pl.DataFrame(brief.gallery, schema={"image": pl.String, "subject": pl.String}, orient="row")


def names_images(material: pl.DataFrame) -> bool:
    """A list that names none, as a list of people does, says nothing but who is in the trials."""
    return image_columns(material)[0] in material


def without(material: pl.DataFrame, trial_images: Sequence[pl.Series]) -> pl.DataFrame:
    """A row about a trial's image would tell its label or its subject."""
    if material.is_empty():
        return material
    # Materials are short beside the trials, so it is their names that are held for the search.
    named = distinct(material[name] for name in image_columns(material)).implode()
    shared = distinct(column.filter(column.cast(pl.String).is_in(named)) for column in trial_images)
    tried = pl.col(image_columns(material)).cast(pl.String).is_in(shared.implode())
    return material.filter(~pl.any_horizontal(tried))


def blind_material(material: pl.DataFrame, images: Names, subjects: Names) -> pl.DataFrame:
    columns = image_columns(material)
    if not images.keep and columns != ["id"]:
        material = material.drop("id", strict=False)
    return material.with_columns(
        *(images.issue(material[name]) for name in columns),
        *(subjects.issue(material[name]) for name in subject_columns(material)),
    ).sort(columns, maintain_order=True)
