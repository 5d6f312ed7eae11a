"""A board's rows in the order of an indexed value, and their ranks, without reading the rest of the board."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

from django.db import connection
from django.db.models import QuerySet

from evaluation.models import StoredResult

# Plain SQL, since the ORM would take longer to build fifty counts than the database takes to make them.
COUNT = (
    f"(SELECT count(*) FROM {StoredResult._meta.db_table} "
    "WHERE truth_id = %s AND split = %s AND best AND sort_key >= %s AND sort_key < %s)"
)
MOST_COUNTS = 100


@dataclass(frozen=True)
class Order:
    """The ids of a board's rows: those that have the value, best first, and then the others by rank."""

    board: QuerySet[StoredResult]
    # Rows with a `result` and a `sorted_by`; None for the order of the ranks.
    values: QuerySet[Any] | None = None
    higher_is_better: bool = True

    def among(self, submissions: QuerySet[Any] | None) -> QuerySet[StoredResult]:
        return self.board if submissions is None else self.board.filter(submission__in=submissions)

    def ids(self, start: int, stop: int | None, submissions: QuerySet[Any] | None = None) -> list[int]:
        board = self.among(submissions)
        if self.values is None:
            return list(board.values_list("id", flat=True)[start:stop])
        held = self.values.filter(sorted_by__isnull=False)
        valued = held.filter(result__best=True)
        if submissions is not None:
            valued = valued.filter(result__submission__in=submissions)
        ties = "result__sort_key", "result__submitted_at", "result"
        ordered = valued.order_by("-sorted_by" if self.higher_is_better else "sorted_by", *ties)
        ids = list(ordered.values_list("result", flat=True)[start:stop])
        if stop is not None and start + len(ids) == stop:
            return ids
        before = start + len(ids) if ids or not start else valued.count()
        others = board.exclude(id__in=held.values("result")).values_list("id", flat=True)
        return ids + list(others[max(start - before, 0) : stop and stop - before])


def ranks_of(truth_id: int, split: str, sort_keys: Collection[float]) -> dict[float, int]:
    """Counts the rows between each key and the next, which passes once over the board's index."""
    keys = sorted(set(sort_keys))
    spans = list(pairwise([-float("inf"), *keys]))
    counts: list[int] = []
    with connection.cursor() as cursor:
        for start in range(0, len(spans), MOST_COUNTS):
            some = spans[start : start + MOST_COUNTS]
            arguments = [each for span in some for each in (truth_id, str(split), *span)]
            cursor.execute("SELECT " + ", ".join([COUNT] * len(some)), arguments)
            counts += cursor.fetchone()
    return {key: better + 1 for key, better in zip(keys, accumulate(counts), strict=True)}
