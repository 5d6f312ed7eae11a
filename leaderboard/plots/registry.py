"""Which plots a result has. Importing this module does not import matplotlib."""

from collections.abc import Callable, Sequence

from evaluation.scoring.registry import TASKS
from evaluation.scoring.result import Fold, Result, Slice
from evaluation.scoring.task import Metric
from leaderboard.exports.names import slugs
from leaderboard.plots.ageing import age_gap_plots
from leaderboard.plots.curves import CMC, DET, ROC
from leaderboard.plots.histograms import RESIDUALS, SCORES, SHARES
from leaderboard.plots.impairments import impairment_plots
from leaderboard.plots.matrices import CONFUSION, RATINGS
from leaderboard.plots.plot import Entry, Plot
from leaderboard.plots.slices import along_slice, by_fold, by_slice, slices_of

__all__ = ["Entry", "Plot", "overlays_for", "plots_for"]

FOR_TASK = {
    "verification": [ROC, DET, SCORES],
    "identification": [CMC],
    "regression": [RATINGS, RESIDUALS],
    "classification": [CONFUSION],
    "distribution": [SHARES],
}
# Each takes a key that is free for its use, the metric and the slice's name.
FOR_SLICE: dict[str, Callable[[str, Metric, str], list[Plot]]] = {
    "impairment_level": impairment_plots,
    "level": along_slice,
    "age_gap": age_gap_plots,
}


def plots_for(result: Result, primary: str | None = None) -> list[Plot]:
    """The most telling first. Slices and folds show `primary`, or else the first metric they have."""
    return [plot for plot in _plots(result, primary) if plot.alone]


def overlays_for(result: Result, primary: str | None = None) -> list[Plot]:
    """Those that can draw this result beside others of its protocol."""
    return [plot for plot in _plots(result, primary) if plot.overlay]


def _plots(result: Result, primary: str | None) -> list[Plot]:
    def applying(plots: list[Plot]) -> list[Plot]:
        return [plot for plot in plots if plot.data(result)]

    own = applying(FOR_TASK.get(result.task, []))
    particular, general = [], []
    names = list(dict.fromkeys(part.by for part in result.slices))
    for by, slug in zip(names, slugs(names), strict=True):
        if metric := _metric(result, slices_of(result, by), primary):
            key = f"by-{slug}"
            plots = applying(FOR_SLICE[by](key, metric, by)) if by in FOR_SLICE else []
            particular += plots
            general += [] if plots else applying(by_slice(key, metric, by))
    if metric := _metric(result, result.folds, primary):
        general += applying([by_fold(metric)])
    return [*own[:1], *particular, *own[1:], *general]


def _metric(result: Result, parts: Sequence[Slice | Fold], primary: str | None) -> Metric | None:
    held = {key for part in parts for key, figure in part.metrics.items() if figure.value is not None}
    metrics = sorted(TASKS[result.task].metrics, key=lambda metric: metric.key != primary)
    return next((metric for metric in metrics if metric.key in held), None)
