"""The organiser's kit: a zip of the participants' lists and of the secret map of image names."""

import io
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import IO, Self
from zipfile import BadZipFile, ZipFile, ZipInfo

import polars as pl

from facebench.sealing.names import ISSUED_IMAGE
from facebench.tables.problems import Problem, Rejected

MAP = "secret-image-names.csv"
IMAGES = "images.csv"


@dataclass(frozen=True, eq=False)
class Kit:
    # The columns `source` and `issued`. No rows where the organiser's own names were kept.
    images: pl.DataFrame
    # CSV files by their path in the package, as PROTOCOL/trials.csv.
    lists: Mapping[str, bytes]

    def of_images(self, issued: pl.Series) -> Self:
        """For a dataset that takes only embeddings: the kit of these images, such as an open phase's."""
        images = self.images.filter(pl.col("issued").is_in(issued.implode())).sort("issued")
        return type(self)(images, {IMAGES: csv(images.select(image="issued"))})

    def pack(self) -> bytes:
        packed = io.BytesIO()
        with ZipFile(packed, "w") as archive:
            for name, content in {MAP: csv(self.images), **self.lists}.items():
                # Not compressed: random names shrink by half at most, and that took a tenth of an import.
                archive.writestr(ZipInfo(name), content)
        return packed.getvalue()

    @classmethod
    def unpack(cls, file: IO[bytes], *, name: str) -> Self:
        foreign = Rejected(
            Problem("This is not a kit, or it was changed. Download it from the organiser's page.", file=name)
        )
        try:
            with ZipFile(file) as archive:
                images = pl.read_csv(archive.read(MAP), columns=["source", "issued"], infer_schema=False)
                lists = {path: archive.read(path) for path in archive.namelist() if path != MAP}
        except (BadZipFile, KeyError, zlib.error, pl.exceptions.PolarsError) as error:
            raise foreign from error
        # A kit travels, so nothing in it may name a place outside the package.
        paths = pl.Series(list(lists), dtype=pl.String).str.contains(r"^([\w-]+/)?[\w-]+\.csv$")
        if not (
            paths.all() and images.drop_nulls()["issued"].str.contains(ISSUED_IMAGE).sum() == len(images)
        ):
            raise foreign
        return cls(images, lists)


def csv(table: pl.DataFrame) -> bytes:
    written = io.BytesIO()
    table.write_csv(written)
    return written.getvalue()
