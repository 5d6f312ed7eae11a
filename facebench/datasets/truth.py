"""A protocol's truth, and the part of it that participants are given."""

import hashlib
import json
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import IO, Any, Self

import numpy as np
import numpy.typing as npt
import polars as pl

SLICE_PREFIX = "slice_"
SEALED_COLUMNS = ("id", "image", "image_a", "image_b")
OPEN_COLUMNS = (*SEALED_COLUMNS, "fold", "role")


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


@dataclass(frozen=True, eq=False)
class Truth:
    """One row per trial, in the order of trials.csv, with no empty cell outside the slice columns.

    id                          String, or an integer type where every id is a whole number; unique
    label                       regression: Float64; verification: Boolean, true for a genuine pair;
                                classification and identification: String, one of `brief.classes`;
                                distribution: Array(Float64, bins) that sums to 1
    fold                        optional, an integer type
    role                        optional, `train` or `test`; only a verification has `train` rows
    split                       optional, `public` or `private`
    subject | subject_a, _b     optional, String or an integer type
    image | image_a, _b         optional, String or an integer type; without it the id names the image
    slice_NAME                  optional, Enum in the order of display; null puts a trial in no slice
    """

    brief: Brief
    table: pl.DataFrame

    @cached_property
    def digest(self) -> str:
        """SHA-256 of the content, which names the version and seeds its bootstrap."""
        sha = hashlib.sha256(json.dumps(asdict(self.brief), sort_keys=True).encode())
        for column in sorted(self.table, key=lambda column: column.name):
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
        return Trials(self.brief, self.table.select(name for name in issued if name in self.table), sealed)

    def where(self, rows: npt.NDArray[np.bool_]) -> Self:
        return replace(self, table=self.table.filter(pl.Series(rows)))

    def write(self, file: IO[bytes]) -> None:
        self.table.write_parquet(file, metadata={"brief": json.dumps(asdict(self.brief)), "format": "1"})

    @classmethod
    def read(cls, path: Path) -> Self:
        brief = Brief.from_json(json.loads(pl.read_parquet_metadata(path)["brief"]))
        return cls(brief, pl.read_parquet(path))


def _content(column: pl.Series) -> bytes:
    """The column's values, in a form that no library's file format can change."""
    if column.dtype == pl.String or column.dtype == pl.Enum:
        return str(column.cast(pl.String).fill_null("").str.join("\0").item()).encode()
    return column.to_numpy().tobytes()
