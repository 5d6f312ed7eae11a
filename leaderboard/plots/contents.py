"""What a result holds, which after disclosure may be little."""

from collections.abc import Iterable

from evaluation.scoring.registry import TASKS
from evaluation.scoring.result import Fold, Result, Slice
from evaluation.scoring.task import Metric
from leaderboard.exports.names import slugs


def metrics_in(task: str, parts: Iterable[Result | Slice | Fold], primary: str | None) -> list[Metric]:
    """Those that have a value in any of the parts, the primary first."""
    keys = {key for part in parts for key, figure in part.metrics.items() if figure.value is not None}
    metrics = (metric for metric in TASKS[task].metrics if metric.key in keys)
    return sorted(metrics, key=lambda metric: metric.key != primary)


def slicings(*results: Result) -> dict[str, str]:
    """What the results are sliced by, each with a form of it that is fit for a file name."""
    names = dict.fromkeys(part.by for result in results for part in result.slices)
    return dict(zip(names, slugs(names), strict=True))


def slices_of(result: Result, by: str) -> list[Slice]:
    return [part for part in result.slices if part.by == by]


def words(by: str) -> str:
    return by.replace("_", " ")
