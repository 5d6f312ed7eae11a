"""What two protocols of one dataset have in common, whether their images are renamed or not."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import polars as pl

from facebench.datasets.truth import Truth
from facebench.scoring.registry import task_of
from facebench.sealing.materials import gallery_table, names_images
from facebench.sealing.names import IMAGE_SUFFIX, SOURCE, Names, distinct, image_columns, places_in
from facebench.sealing.trials import numbered_by_row

OPAQUE = r"^i[0-9a-f]{16}(\.png)?$"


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
    """A protocol's distinct images and pairs, as hashes of the names that sealing gives them."""

    images: pl.Series
    pairs: pl.Series
    handed_out: pl.Series

    @classmethod
    def of(cls, truth: Truth, materials: Iterable[pl.DataFrame], *, key: bytes) -> Self:
        table = truth.table
        tried = [table[name] for name in image_columns(table)] if _names_images(truth) else []
        listed = [rows["image"] for rows in (gallery_table(truth.brief), truth.images) if rows is not None]
        given = [rows[name] for rows in filter(names_images, materials) for name in image_columns(rows)]
        names = distinct([*tried, *listed, *given])
        hashes = _opaque(names, key).hash()

        def hashed(column: pl.Series) -> pl.Series:
            return hashes.gather(places_in(names, column)) if len(column) else hashes.clear()

        # The same for both orders of a pair.
        pairs = (hashed(tried[0]) ^ hashed(tried[1])).unique() if len(tried) == 2 else hashes.clear()
        return cls(hashed(distinct([*tried, *listed])), pairs, hashed(distinct(given)))

    def shared_with(self, other: "Contents") -> Shared:
        def count(own: pl.Series, theirs: pl.Series) -> int:
            return int(own.is_in(theirs.implode()).sum())

        handed_out = count(self.images, other.handed_out)
        return Shared(count(self.images, other.images), count(self.pairs, other.pairs), handed_out)


def _names_images(truth: Truth) -> bool:
    """False for pairs that have only their row numbers, which every such list has."""
    table = truth.table
    if image_columns(table) != ["id"] or not task_of(truth.brief).matches_pairs:
        return True
    own = table.select(id=SOURCE + "id" if SOURCE + "id" in table else "id")
    return not numbered_by_row(own.sort(pl.col("id").cast(pl.String).str.len_bytes(), "id"))


def _opaque(names: pl.Series, key: bytes) -> pl.Series:
    own = ~names.str.contains(OPAQUE)
    opaque = names.str.strip_suffix(IMAGE_SUFFIX)
    if not own.any():
        return opaque
    return opaque.scatter(
        own.arg_true(), Names.keyed([names.filter(own)], key=key, letter="i", keep=False).opaque
    )
