"""Which plots a result has. Importing this module does not import matplotlib."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from facebench.plots.ageing import age_gap_plots
from facebench.plots.contents import metrics_in, slices_of, slicings
from facebench.plots.curves import CMC, DET, OPEN_SET, ROC
from facebench.plots.groups import group_plots
from facebench.plots.histograms import RESIDUALS, SCORES, SHARES
from facebench.plots.impairments import NAMES, impairment_plots
from facebench.plots.matrices import CONFUSION, RATINGS
from facebench.plots.plot import Plot
from facebench.plots.slices import MOST_SLICES, along_slice, by_fold, by_slice
from facebench.scoring.metric import Metric
from facebench.scoring.result import Result

# A result has those whose series it holds.
OF_SERIES = (ROC, DET, SCORES, CMC, OPEN_SET, RATINGS, RESIDUALS, CONFUSION, SHARES)
# In the order of display. Each takes a key that is free for its use, the metric and the slice's name.
FOR_SLICE: dict[str, Callable[[str, Metric, str], list[Plot]]] = {
    "impairment_level": impairment_plots,
    "level": along_slice,
    "impairment": partial(by_slice, names=NAMES),
    "age_gap": age_gap_plots,
}


def plots_for(result: Result, primary: str | None = None) -> list[Plot]:
    """The most telling first. Slices and folds show `primary`, or else the first metric they have."""
    return [plot for plot in _plots(result, primary) if plot.alone]


def overlays_for(result: Result, primary: str | None = None) -> list[Plot]:
    """Those that can draw this result beside others of its protocol."""
    return [plot for plot in _plots(result, primary) if plot.overlay]


def _plots(result: Result, primary: str | None) -> list[Plot]:
    own = _applying(OF_SERIES, result)
    by_name = {by: _slice_plots(result, by, f"by-{slug}", primary) for by, slug in slicings(result).items()}
    particular = [plot for by in FOR_SLICE for plot in by_name.pop(by, [])]
    general = [
        plot
        for by, plots in by_name.items()
        for plot in (*plots, *_applying(group_plots(result, by, slicings(result)[by]), result))
    ]
    folds = _applying(map(by_fold, metrics_in(result.task, result.folds, primary)[:1]), result)
    return [*own[:1], *particular, *own[1:], *general, *folds]


def _slice_plots(result: Result, by: str, key: str, primary: str | None) -> list[Plot]:
    parts = slices_of(result, by)
    metrics = [metric.on_slice for metric in metrics_in(result.task, parts, primary)]
    if not metrics:
        return []
    plots = _applying(FOR_SLICE.get(by, by_slice)(key, metrics[0], by), result) or by_slice(
        key, metrics[0], by
    )
    cut = f" Of {len(parts):,} slices, the {MOST_SLICES} largest are shown."
    return [
        replace(plot, caption=plot.caption + cut) if plot.key == key and len(parts) > MOST_SLICES else plot
        for plot in _applying(plots, result)
    ]


def _applying(plots: Iterable[Plot], result: Result) -> list[Plot]:
    return [plot for plot in plots if plot.data(result)]
