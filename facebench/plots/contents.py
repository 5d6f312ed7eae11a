"""What a result holds, which after disclosure may be little."""

from collections.abc import Iterable

from facebench.exports.names import slugs
from facebench.scoring.metric import Metric
from facebench.scoring.registry import TASKS
from facebench.scoring.result import Fold, Result, Slice


def metrics_in(task: str, parts: Iterable[Result | Slice | Fold], primary: str | None) -> list[Metric]:
    """Those that have a value in any of the parts, the primary first."""
    keys = {
        key for part in parts for key, metric_value in part.metrics.items() if metric_value.value is not None
    }
    metrics = (metric for metric in TASKS[task].ranking_by(primary or "").metrics if metric.key in keys)
    return sorted(metrics, key=lambda metric: metric.key != primary)


def slicings(*results: Result) -> dict[str, str]:
    """What the results are sliced by, each with a form of it that is fit for a file name."""
    names = dict.fromkeys(part.by for result in results for part in result.slices)
    return dict(zip(names, slugs(names), strict=True))


def slices_of(result: Result, by: str) -> list[Slice]:
    return [part for part in result.slices if part.by == by]


def words(by: str) -> str:
    return by.replace("_", " ")
