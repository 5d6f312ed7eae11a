"""The organiser's kit: a zip of the participants' lists and of the secret map of image names.

A dataset with several phases has a kit for each, as PHASE.zip in one zip.
"""

import io
import re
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
        return _zipped({MAP: csv(self.images), **self.lists})

    @classmethod
    def unpack(cls, file: IO[bytes], *, name: str) -> Self:
        foreign = _foreign(name)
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


def pack_phases(kits: Mapping[str, Kit]) -> bytes:
    return _zipped({f"{phase}.zip": kit.pack() for phase, kit in kits.items()})


def unpack_phases(file: IO[bytes], *, name: str) -> dict[str, Kit]:
    """By phase. The key of a single kit is empty."""
    try:
        with ZipFile(file) as archive:
            paths = archive.namelist()
            if not (paths and all(re.fullmatch(r"[\w-]+\.zip", path) for path in paths)):
                return {"": Kit.unpack(file, name=name)}
            return {
                path.removesuffix(".zip"): Kit.unpack(io.BytesIO(archive.read(path)), name=name)
                for path in paths
            }
    except (BadZipFile, zlib.error) as error:
        raise _foreign(name) from error


def _foreign(name: str) -> Rejected:
    cause = "This is not a kit, or it was changed. Download it from the organiser's page."
    return Rejected(Problem(cause, file=name))


def _zipped(files: Mapping[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with ZipFile(packed, "w") as archive:
        for name, content in files.items():
            # Not compressed: random names shrink by half at most, and that took a tenth of an import.
            archive.writestr(ZipInfo(name), content)
    return packed.getvalue()


def csv(table: pl.DataFrame) -> bytes:
    written = io.BytesIO()
    table.write_csv(written)
    return written.getvalue()
