"""Ids, image names and classes, found however a file spells them."""

from functools import cached_property

import numpy as np
import numpy.typing as npt
import polars as pl

from facebench.predictions.lookup import ABSENT, Lookup, Places, lookup_of
from facebench.tables.cells import to_integers

EXTENSION = r"(?i)(\.(jpe?g|png|bmp|p[gpb]m|tiff?|webp|gif|jp2|heic|npy|pth?|pts|mat|txt))+$"
# What Python prints around a string that is bytes, or alone in a batch.
WRAPPED = r"""^[\[(]?b?['"](.*)['"],?[\])]?$"""
# The parts of a dataset, which often hold different images under the same names.
PARTS = pl.Series(["train", "training", "val", "valid", "validation", "dev", "test", "testing"])
# A longer list takes its names only as they are issued, so that a wrong file is refused quickly.
MOST_RESPELLED = 2_000_000


class Names:
    """Distinct names. A cell is the name that it equals, else the only one that it is a spelling of."""

    def __init__(self, known: pl.Series, aliases: tuple[tuple[str, str], ...] = ()) -> None:
        self.known = known.cast(pl.Int64 if known.dtype.is_integer() else pl.String)
        self.aliases = aliases

    @cached_property
    def are_numerals(self) -> bool:
        """Whether the names are numbers, perhaps in a folder and with an extension."""
        stems = self.known.head(100).cast(pl.String).str.replace(EXTENSION, "").str.replace(r".*[\\/]", "")
        return not to_integers(stems).has_nulls()

    def find(self, cells: pl.Series) -> Places:
        if self.known.dtype == pl.Int64:
            found = self._exact.find(cells if cells.dtype.is_integer() else to_integers(cells))
        else:
            found = self._exact.find(cells.cast(pl.String))
        if found.min() == ABSENT and len(self.known) <= MOST_RESPELLED:
            rest = np.flatnonzero(found == ABSENT)
            found[rest] = self._find_by_ending(self._plain(cells.gather(rest)))
        return found

    def share(self, cells: pl.Series) -> float:
        return float(np.mean(self.find(cells) != ABSENT))

    @cached_property
    def _exact(self) -> Lookup:
        return lookup_of(self.known)

    @cached_property
    def _endings(self) -> list["_Endings"]:
        parts = self._plain(self.known).str.split("/")
        return [_Endings(parts, depth) for depth in range(parts.list.len().to_numpy().max(), 0, -1)]

    def _find_by_ending(self, paths: pl.Series) -> Places:
        """By the longest ending that only one name has.

        A path that has one of the list's own folders above that ending is another image of the same tree.
        """
        found = np.full(len(paths), ABSENT, np.int32)
        parts = paths.str.split("/")
        is_open = np.ones(len(paths), bool)
        for endings in self._endings:
            found = np.where(is_open, endings.find(parts), found)
            is_open &= found == ABSENT
            if endings.depth == 1 or not is_open.any():
                break
            is_open &= ~endings.has_known_folder(parts)
        return found

    def _plain(self, names: pl.Series) -> pl.Series:
        """In small letters, with forward slashes, no extension, today's beginning, and `007` as 7."""
        text = names.cast(pl.String)
        if text.str.contains(r"^[-+0-9]|[(\[]").any():
            text = to_integers(names).cast(pl.String).fill_null(text)
        text = text.str.replace(WRAPPED, "$1").str.to_lowercase().str.replace(EXTENSION, "")
        text = text.str.replace(r"(^|[\\/])0+([0-9]+)$", "${1}${2}")
        text = "/" + text.str.replace_all(r"[\\/]+", "/").str.strip_prefix("/")
        if self.aliases:
            others, ours = ([f"/{name.lower()}" for name in side] for side in zip(*self.aliases, strict=True))
            text = text.str.replace_many(others, ours)
        return text.str.strip_prefix("/")


class _Endings:
    """The last so many parts of each known path."""

    def __init__(self, parts: pl.Series, depth: int) -> None:
        self.depth = depth
        folders = self._folder(parts).drop_nulls().unique()
        self.folders = (
            pl.concat([folders, PARTS]) if folders.is_in(PARTS.implode()).any() else folders
        ).implode()
        endings = self._ending(parts)
        unique = endings.is_unique()
        # With ABSENT last, an ending that is not found stays ABSENT.
        self.places = np.append(np.flatnonzero(unique.to_numpy()), ABSENT).astype(np.int32)
        self.lookup = lookup_of(endings.filter(unique)) if unique.any() else None

    def find(self, parts: pl.Series) -> Places:
        if self.lookup is None:
            return np.full(len(parts), ABSENT, np.int32)
        return self.places[self.lookup.find(self._ending(parts))]

    def has_known_folder(self, parts: pl.Series) -> npt.NDArray[np.bool_]:
        return self._folder(parts).is_in(self.folders).fill_null(False).to_numpy()

    def _ending(self, parts: pl.Series) -> pl.Series:
        return parts.list.tail(self.depth).list.join("/")

    def _folder(self, parts: pl.Series) -> pl.Series:
        return parts.list.get(-self.depth, null_on_oob=True)
