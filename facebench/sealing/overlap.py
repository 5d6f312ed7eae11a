"""What two protocols of one dataset have in common, whether their images are renamed or not."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import polars as pl

from facebench.datasets.truth import Truth
from facebench.scoring.registry import task_of
from facebench.sealing.materials import gallery_table, names_images
from facebench.sealing.names import IMAGE_SUFFIX, SOURCE, Names, distinct, image_columns, places_in

OPAQUE = r"^i[0-9a-f]{16}(\.png)?$"
# Two numbered lists count the same images where so many of their labels agree.
SAME_LABELS = 0.9


@dataclass(frozen=True)
class Shared:
    """How much of one protocol is in another."""

    images: int
    pairs: int
    # Images that the other's training lists hand out with their labels.
    handed_out: int

    def __bool__(self) -> bool:
        return bool(self.images or self.handed_out)


@dataclass(frozen=True, eq=False)
class Contents:
    """A protocol's images and pairs, as hashes of the names that sealing gives them.

    Each table has the column `image`. Where trials are known by a mere number it also has `label`, since
    every list may count from 1, and only the labels can show that two lists count the same images.
    """

    images: pl.DataFrame
    handed_out: pl.DataFrame
    pairs: pl.Series

    @classmethod
    def of(cls, truth: Truth, materials: Iterable[pl.DataFrame], *, key: bytes) -> Self:
        table, training = truth.table, list(filter(names_images, materials))
        is_numbered, columns = _is_numbered(table), image_columns(table)
        if task_of(truth.brief).matches_pairs and _is_numbered(table, prefix=r"\D*"):
            # A pair's number names no image, and many lists have the same run of labels.
            columns = []
        tried = [table[name] for name in columns]
        listed = [rows["image"] for rows in (gallery_table(truth.brief), truth.images) if rows is not None]
        given = [rows[name] for rows in training for name in image_columns(rows)]
        names = distinct([*tried, *listed, *given])
        hashes = _opaque(names, key).hash().alias("image")

        def hashed(column: pl.Series) -> pl.Series:
            return hashes.gather(places_in(names, column)) if len(column) else hashes.clear()

        def rows_of(images: list[pl.Series], tables: list[pl.DataFrame]) -> pl.DataFrame:
            if is_numbered and len(images) == len(tables) == 1 and not tables[0]["label"].dtype.is_nested():
                return pl.DataFrame([hashed(images[0]), tables[0]["label"].cast(pl.String)])
            return hashed(distinct(images)).to_frame()

        # The same for both orders of a pair.
        pairs = (hashed(tried[0]) ^ hashed(tried[1])).unique() if len(tried) == 2 else hashes.clear()
        return cls(rows_of([*tried, *filter(len, listed)], [table]), rows_of(given, training), pairs)

    def shared_with(self, other: "Contents") -> Shared:
        pairs = int(self.pairs.is_in(other.pairs.implode()).sum())
        return Shared(_common(self.images, other.images), pairs, _common(self.images, other.handed_out))


def _common(own: pl.DataFrame, theirs: pl.DataFrame) -> int:
    both = own.join(theirs, on="image")
    if "label_right" in both and (both["label"] == both["label_right"]).sum() < SAME_LABELS * len(both):
        return 0
    return len(both)


def _is_numbered(table: pl.DataFrame, prefix: str = "") -> bool:
    """Whether the organiser's list names its trials by nothing but a number."""
    ids = table[SOURCE + "id" if SOURCE + "id" in table else "id"].cast(pl.String)
    return image_columns(table) == ["id"] and bool(ids.str.contains(rf"^{prefix}\d+$").all())


def _opaque(names: pl.Series, key: bytes) -> pl.Series:
    own = ~names.str.contains(OPAQUE)
    opaque = names.str.strip_suffix(IMAGE_SUFFIX)
    if not own.any():
        return opaque
    return opaque.scatter(
        own.arg_true(), Names.keyed([names.filter(own)], key=key, letter="i", keep=False).opaque
    )
