"""Opaque names for images and subjects, derived from a dataset's key."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import numpy.typing as npt
import polars as pl

Words = npt.NDArray[np.uint64]
Places = npt.NDArray[np.int32]

# Begins the name of a column that holds the organiser's own ids, image names or labels.
SOURCE = "source_"
# Begins the name of a column that holds each image's place among the names, until the split is drawn.
PLACE = "place_"
# Every image is released in one format, so that no extension tells a camera or a collection.
IMAGE_SUFFIX = ".png"
ISSUED_IMAGE = r"^i[0-9a-f]{16}\.png$"
_BATCH = 1 << 16


@dataclass(frozen=True, eq=False)
class Names:
    """Distinct names, each with three independent 64-bit words from a keyed hash of the name.

    Only this hash has to withstand an attack. A trial's id, place and sides are made from its images'
    words alone, which know nothing of a label, so a fast mix over whole columns is enough for them.
    """

    own: pl.Series
    opaque: pl.Series
    # Participants see what is made from `shuffle`, and never what is made from `draw`.
    shuffle: Words
    draw: Words
    keep: bool

    @classmethod
    def keyed(cls, columns: Iterable[pl.Series], *, key: bytes, letter: str, keep: bool) -> Self:
        own = distinct(columns)
        secret = hashlib.sha256(letter.encode() + key).digest()
        name, shuffle, draw = _hashed(own, secret)
        if _repeats(name):
            raise RuntimeError("Two names share a 64-bit hash. Seal the dataset under another key.")
        return cls(own, spell(letter, name), shuffle, draw, keep)

    def places(self, column: pl.Series) -> Places:
        return places_in(self.own, column)

    def issue(self, column: pl.Series, places: Places | None = None) -> pl.Series:
        """The column under the names that participants get. Its `places`, if known, spare a search."""
        if self.keep:
            return column
        issued = self.opaque + IMAGE_SUFFIX if column.name.startswith("image") else self.opaque
        if places is None:
            return column.cast(pl.String).replace_strict(self.own, issued)
        return issued.gather(places).alias(column.name)


def _hashed(names: pl.Series, secret: bytes) -> Words:
    """Three rows of words, with a column for each name."""
    # Copying a keyed state takes half as long as keying a new one.
    keyed, hashes = hashlib.blake2b(key=secret, digest_size=24).copy, bytearray()
    for start in range(0, len(names), _BATCH):
        for name in names.slice(start, _BATCH).cast(pl.Binary).to_list():
            state = keyed()
            state.update(name)
            hashes += state.digest()
    return np.frombuffer(hashes, "<u8").reshape(-1, 3).T.copy()


def _repeats(words: Words) -> bool:
    """Among millions, sorting rules out a repeat far sooner than a hash table does."""
    ordered = np.sort(words)
    return bool((ordered[1:] == ordered[:-1]).any())


def distinct(columns: Iterable[pl.Series]) -> pl.Series:
    """As text, in the order of their first appearance."""
    parts = [_unique(column.drop_nulls()).cast(pl.String) for column in columns if len(column)]
    return parts[0] if len(parts) == 1 else _unique(pl.concat([pl.Series(dtype=pl.String), *parts]))


def _unique(column: pl.Series) -> pl.Series:
    return column.unique(maintain_order=True) if _repeats(column.hash().to_numpy()) else column


def places_in(names: pl.Series, column: pl.Series) -> Places:
    places = pl.int_range(len(names), dtype=pl.Int32, eager=True)
    column = column.cast(pl.String)
    # So it is wherever each trial is an image of its own.
    if column.equals(names.head(len(column))):
        return places.head(len(column)).to_numpy()
    return column.replace_strict(names, places, return_dtype=pl.Int32).to_numpy()


def image_columns(table: pl.DataFrame) -> list[str]:
    return [name for name in ("image", "image_a", "image_b") if name in table] or ["id"]


def subject_columns(table: pl.DataFrame) -> list[str]:
    return [name for name in ("subject", "subject_a", "subject_b") if name in table]


def mix(words: Words) -> Words:
    """SplitMix64's output function, a bijection that spreads every bit over the word."""
    words = (words ^ (words >> 30)) * 0xBF58476D1CE4E5B9
    words = (words ^ (words >> 27)) * 0x94D049BB133111EB
    return (words ^ (words >> 31)).astype(np.uint64, copy=False)


def spell(letter: str, words: Words) -> pl.Series:
    """A letter and 16 lower-case hex digits, which no spreadsheet takes for a number or a date."""
    digits = np.frombuffer(words.astype(">u8").tobytes().hex().encode(), "S16")
    return letter + pl.Series(digits).cast(pl.String)
