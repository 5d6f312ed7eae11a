"""A protocol's truth, and the part of it that participants are given."""

import base64
import hashlib
import io
import json
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import IO, Any, Self

import numpy as np
import numpy.typing as npt
import polars as pl

SLICE_PREFIX = "slice_"
SEALED_COLUMNS = ("id", "image", "image_a", "image_b")
OPEN_COLUMNS = (*SEALED_COLUMNS, "fold", "role")
# Left out of a brief's JSON where they are not set, so that stored truths keep their digests.
_OPTIONAL_FIELDS = ("galleries", "embeddings_only")


@dataclass(frozen=True)
class Brief:
    """What participants are told beside the list of trials."""

    task: str
    # The lowest and highest rating of a regression.
    scale: tuple[float, float] | None = None
    # A classification's classes, a distribution's bins or an identification's gallery subjects.
    classes: tuple[str, ...] = ()
    ordered: bool = False
    # An identification's gallery, as (image, subject).
    gallery: tuple[tuple[str, str], ...] = ()
    # Other beginnings that image names have had, as (other, ours).
    aliases: tuple[tuple[str, str], ...] = ()
    # Where several galleries are searched apart: how many of `classes` each has, in their order.
    galleries: tuple[int, ...] = ()
    # True where a sealed protocol issues nothing but its images' names.
    embeddings_only: bool = False

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value or name not in _OPTIONAL_FIELDS}

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        return cls(**{name: _frozen(value) for name, value in fields.items()})


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


@dataclass(frozen=True, eq=False)
class Trials:
    """All that a participant holds. Code that is handed only this cannot leak a label."""

    brief: Brief
    # The rows and columns of trials.csv.
    table: pl.DataFrame
    sealed: bool
    # The rows of images.csv, where the trials and the gallery do not tell them.
    images: pl.Series | None = None


@dataclass(frozen=True, eq=False)
class Truth:
    """One row per trial, in the order of trials.csv, with no empty cell outside the slice columns.

    id                          String, or an integer type where every id is a whole number; unique
    label                       regression: Float64; verification: Boolean, true for a genuine pair;
                                classification: String, one of `brief.classes`;
                                identification: String, one of `brief.classes` unless the probe is a stranger;
                                all-pairs, where a row is an image: String, its subject;
                                distribution: Array(Float64, bins) that sums to 1
    fold                        optional, an integer type
    role                        optional, `train` or `test`; only a verification has `train` rows
    split                       optional, `public` or `private`
    subject | subject_a, _b     optional, String or an integer type
    image | image_a, _b         optional, String or an integer type; without it the id names the image
    slice_NAME                  optional, Enum in the order of display; null puts a trial in no slice

    `images` lists what is to be embedded, where the dataset has such a list:

    image                       String or an integer type; in the order of images.csv
    template                    optional; the trials and the gallery then name templates, not images
    media, weight               optional, beside `template`: a video or photograph, and a detector's score
    split                       optional, `public` or `private`
    """

    brief: Brief
    table: pl.DataFrame
    images: pl.DataFrame | None = None

    @cached_property
    def digest(self) -> str:
        """SHA-256 of the content, which names the version and seeds its bootstrap."""
        sha = hashlib.sha256(json.dumps(self.brief.to_json(), sort_keys=True).encode())
        listed = [] if self.images is None else [each.alias(f"images/{each.name}") for each in self.images]
        for column in sorted([*self.table, *listed], key=lambda column: column.name):
            sha.update(column.name.encode() + b"\0")
            sha.update(_content(column))
        return sha.hexdigest()

    @property
    def slice_names(self) -> list[str]:
        return [
            name.removeprefix(SLICE_PREFIX) for name in self.table.columns if name.startswith(SLICE_PREFIX)
        ]

    def trials(self, *, sealed: bool) -> Trials:
        issued = SEALED_COLUMNS if sealed else OPEN_COLUMNS
        table = self.table.select(name for name in issued if name in self.table)
        images = None if self.images is None else self.images["image"]
        if images is not None and self.images is not None and "template" in self.images:
            images = images.unique(maintain_order=True)
        if sealed and self.brief.embeddings_only:
            return Trials(Brief(self.brief.task, embeddings_only=True), table.clear(), sealed, images)
        return Trials(self.brief, table, sealed, images)

    def where(self, rows: npt.NDArray[np.bool_]) -> Self:
        return replace(self, table=self.table.filter(pl.Series(rows)))

    def side(self, split: str) -> Self:
        """The public or the private trials. Where the images are split too, with only their own gallery."""
        side = replace(self, table=self.table.filter(pl.col("split") == split))
        if self.images is None or "split" not in self.images:
            return side
        images = self.images.filter(pl.col("split") == split)
        own = set(images["template" if "template" in images else "image"].cast(pl.String))
        gallery = tuple(entry for entry in self.brief.gallery if entry[0] in own)
        enrolled = {subject for _, subject in gallery}
        classes = tuple(name for name in self.brief.classes if name in enrolled)
        return replace(side, brief=replace(self.brief, gallery=gallery, classes=classes), images=images)

    def write(self, file: IO[bytes]) -> None:
        metadata = {"brief": json.dumps(self.brief.to_json()), "format": "1"}
        if self.images is not None:
            self.images.write_parquet(images := io.BytesIO())
            metadata["images"] = base64.b64encode(images.getvalue()).decode()
        self.table.write_parquet(file, metadata=metadata)

    @classmethod
    def read(cls, path: Path) -> Self:
        metadata = pl.read_parquet_metadata(path)
        images = pl.read_parquet(base64.b64decode(metadata["images"])) if "images" in metadata else None
        return cls(Brief.from_json(json.loads(metadata["brief"])), pl.read_parquet(path), images)


def _content(column: pl.Series) -> bytes:
    """The column's values, in a form that no library's file format can change."""
    if column.dtype == pl.String or column.dtype == pl.Enum:
        return str(column.cast(pl.String).fill_null("").str.join("\0").item()).encode()
    return column.to_numpy().tobytes()
