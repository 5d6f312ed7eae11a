"""The slices of a result that may be shown, read as far as they are asked for."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from django.db.models import QuerySet

from evaluation.models import StoredResult
from evaluation.results.models import StoredSlice
from evaluation.results.storing import SMALLEST_SLICE, Slicing, column_id
from facebench.scoring.result import Slice, values_from_json

FIELDS = "by", "value", "trials", "metrics", "counts"


def read_slices(rows: QuerySet[StoredSlice], key: str) -> dict[int, Slice]:
    """Under their values of the field `key`."""
    return {
        own: Slice(by, value, trials, values_from_json(metrics), counts)
        for own, by, value, trials, metrics, counts in rows.values_list(key, *FIELDS)
    }


@dataclass(frozen=True)
class Slices:
    """Only `Disclosure.slices` makes one. Every method gives slices in the result's own order."""

    _stored: StoredResult
    # "all", "large", or "" for none.
    _which: str

    @cached_property
    def slicings(self) -> dict[str, Slicing]:
        return self._outline(self._which)

    @cached_property
    def sizes(self) -> dict[str, int]:
        return {by: slicing.count for by, slicing in self.slicings.items()}

    def shows_whole(self, by: str) -> bool:
        """Whether none of these slices is withheld."""
        return by in self.slicings and self.sizes[by] == self._outline("all")[by].count

    def all(self) -> list[Slice]:
        return self._read(self._rows())

    def of(self, by: str, start: int = 0, stop: int | None = None) -> list[Slice]:
        return self._read(self._rows_of(by).order_by("place")[start:stop])

    def largest(self, by: str, count: int) -> list[Slice]:
        return self._read(self._rows_of(by).order_by("-trials", "place")[:count])

    def worst(self) -> list[Slice]:
        places = [slicing.worst for slicing in self.slicings.values() if slicing.worst is not None]
        return self._read(self._rows().filter(place__in=places))

    def named(self, name: str) -> Slice | None:
        """As `level=2`."""
        column = column_id(self._stored.truth_id, self._stored.split, name)
        return next(iter(self._read(self._rows().filter(column=column))), None)

    def names(self, slicings: Iterable[str]) -> list[tuple[str, str]]:
        """The `by` and `value` of each slice of these ways of slicing."""
        found = (self._rows_of(by).order_by("place").values_list("by", "value") for by in slicings)
        return [name for names in found for name in names]

    def first_values(self, names: Iterable[str]) -> dict[str, str]:
        """Of each of these ways of slicing."""
        places = [self.slicings[by].first for by in names]
        return dict(self._rows().filter(place__in=places).values_list("by", "value"))

    def _outline(self, which: str) -> dict[str, Slicing]:
        outline = self._stored.details["slicings"].get(which, ())
        return {fields["by"]: Slicing(**fields) for fields in outline}

    def _rows(self) -> QuerySet[StoredSlice]:
        rows = StoredSlice.objects.filter(result=self._stored.id)
        if not self.slicings:
            return rows.none()
        return rows if self._which == "all" else rows.filter(trials__gte=SMALLEST_SLICE)

    def _rows_of(self, by: str) -> QuerySet[StoredSlice]:
        slicing = self.slicings[by]
        return self._rows().filter(place__range=(slicing.first, slicing.last), by=by)

    @staticmethod
    def _read(rows: QuerySet[StoredSlice]) -> list[Slice]:
        found = read_slices(rows, "place")
        return [found[place] for place in sorted(found)]
