"""Saves a result as rows, so that a page reads only the slices that it shows and a board has an index."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from evaluation.models import StoredResult
from evaluation.results.models import SortValue, StoredSlice
from facebench.scoring.across_groups import PREFIX
from facebench.scoring.assessment import worst_slices
from facebench.scoring.metric import Metric
from facebench.scoring.registry import TASKS
from facebench.scoring.result import Json, MetricValue, Slice

# After a reveal, only slices with so many trials are shown. They are called large.
SMALLEST_SLICE = 50
# Up to so many slices have an index for each of a board's columns. More have one for `slice_metric` alone.
FEW_SLICES = 100


@dataclass(frozen=True)
class Slicing:
    """One way of slicing, in outline. The last three are places among the result's slices."""

    by: str
    count: int
    first: int
    last: int
    worst: int | None


def column_id(truth_id: int, split: str, *names: str) -> int:
    """A number for one slice or one metric of a board. A name may be longer than an index allows."""
    digest = hashlib.sha256(ascii((truth_id, str(split), names)).encode()).digest()
    return int.from_bytes(digest[:8], signed=True)


def slice_metric(task: str, primary: str) -> Metric:
    """What slices are judged by. A metric across groups has no value on a slice."""
    return TASKS[task].metric("accuracy" if primary.startswith(PREFIX) else primary)


def store(result: StoredResult) -> None:
    """For a new result, whose `details` still hold its slices. With an id, it replaces that row."""
    slices, values = take_apart(result, result.truth.primary)
    if replaces := result.id is not None:
        result.slices.all().delete()
        result.sort_values.all().delete()
    result.save(force_insert=not replaces, force_update=replaces)
    StoredSlice.objects.bulk_create((StoredSlice(result_id=result.id, **row) for row in slices), 2000)
    SortValue.objects.bulk_create(SortValue(result_id=result.id, **row) for row in values)


def take_apart(result: Any, primary: str) -> tuple[list[Json], list[Json]]:
    """Puts an outline in place of the result's slices, and gives the fields of its slices and sort values.

    A migration calls it too, with a row of its own day.
    """
    slices = result.details.pop("slices")
    metric = slice_metric(result.details["task"], primary)
    result.details["slicings"] = {
        "all": list(map(vars, _outline(slices, metric, 0))),
        "large": list(map(vars, _outline(slices, metric, SMALLEST_SLICE))),
    }
    rows = [
        part
        | {
            "place": place,
            "column": column_id(result.truth_id, result.split, f"{part['by']}={part['value']}"),
            "main_value": part["metrics"].get(metric.key, {}).get("value"),
        }
        for place, part in enumerate(slices)
    ]
    # Under what names a column after its metric: a differential's slicing, and a slice.
    sortable: dict[tuple[str, ...], Json] = {("",): result.metrics}
    sortable |= {(part["by"],): part["metrics"] for part in result.details.get("differentials", ())}
    if len(slices) <= FEW_SLICES:
        keys = {each.key for each in TASKS[result.details["task"]].metrics if each.headline} - {metric.key}
        for part in slices:
            held = {key: each for key, each in part["metrics"].items() if key in keys}
            sortable["", f"{part['by']}={part['value']}"] = held
    values = [
        {"column": column_id(result.truth_id, result.split, key, *names), "value": each["value"]}
        for names, metrics in sortable.items()
        for key, each in metrics.items()
        if each["value"] is not None
    ]
    return rows, values


def _outline(slices: Sequence[Json], metric: Metric, smallest: int) -> Iterator[Slicing]:
    places: dict[str, dict[str, int]] = {}
    parts = []
    for place, part in enumerate(slices):
        if part["trials"] >= smallest:
            places.setdefault(part["by"], {})[part["value"]] = place
            value = MetricValue.from_json(part["metrics"].get(metric.key, {"value": None}))
            parts.append(Slice(part["by"], part["value"], part["trials"], {metric.key: value}))
    worst = {part.by: places[part.by][part.value] for part in worst_slices(parts, metric)}
    for by, held in places.items():
        yield Slicing(by, len(held), min(held.values()), max(held.values()), worst.get(by))
