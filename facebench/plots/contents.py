"""What a result holds, which after disclosure may be little."""

from collections.abc import Iterable

from facebench.exports.names import slugs
from facebench.scoring.display import value_shown
from facebench.scoring.metric import Metric
from facebench.scoring.registry import TASKS
from facebench.scoring.result import Fold, Result, Slice


def metrics_in(task: str, parts: Iterable[Result | Slice | Fold], primary: str | None) -> list[Metric]:
    """Those that have a value in any of the parts, the primary first."""
    held = [part.metrics for part in parts]
    metrics = (
        metric
        for metric in TASKS[task].ranking_by(primary or "").metrics
        if any((shown := value_shown(metric, values)) and shown.value is not None for values in held)
    )
    return sorted(metrics, key=lambda metric: metric.key != primary)


def slicings(*results: Result) -> dict[str, str]:
    """What the results are sliced by, each with a form of it that is fit for a file name."""
    names = dict.fromkeys(part.by for result in results for part in result.slices)
    return dict(zip(names, slugs(names), strict=True))


def slices_of(result: Result, by: str) -> list[Slice]:
    return [part for part in result.slices if part.by == by]


def words(by: str) -> str:
    return by.replace("_", " ")


def slice_title(result: Result, by: str, code: str) -> str:
    """For a slice among those of other ways of slicing: `level: 2`, or a name that says it all."""
    return result.slice_names.get(by, {}).get(code) or f"{words(by)}: {code}"
