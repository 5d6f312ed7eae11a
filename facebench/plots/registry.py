"""Which plots a result has. Importing this module does not import matplotlib."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace

from facebench.exports.names import slugs
from facebench.plots.ageing import age_gap_plots
from facebench.plots.contents import metrics_in, slices_of
from facebench.plots.curves import CMC, DET, OPEN_SET, ROC
from facebench.plots.groups import group_plots
from facebench.plots.histograms import RESIDUALS, SCORES, SHARES
from facebench.plots.impairments import impairment_plots, key_for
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
    "impairment": by_slice,
    "age_gap": age_gap_plots,
}
# The ways of slicing whose codes begin with an impairment's.
IMPAIRED = ("impairment", "impairment_level")
# A plot that is particular to a way of slicing may show so many of its slices.
MOST_PARTICULAR = 100
# The number of slices of each way of slicing, for a result that holds only some of them.
Sizes = Mapping[str, int] | None


def plots_for(result: Result, primary: str | None = None, sizes: Sizes = None) -> list[Plot]:
    """The most telling first. Slices and folds show `primary`, or else the first metric they have."""
    return [plot for plot in _plots(result, primary, sizes) if plot.alone]


def overlays_for(result: Result, primary: str | None = None, sizes: Sizes = None) -> list[Plot]:
    """Those that can draw this result beside others of its protocol."""
    return [plot for plot in _plots(result, primary, sizes) if plot.overlay]


def overlays_of_slice(
    result: Result, by: str, code: str, primary: str, sizes: Mapping[str, int]
) -> list[Plot]:
    """The overlays that show one slice beside its neighbours, the closest first."""
    keys = [f"by-{slugs(sizes)[list(sizes).index(by)]}"]
    if by in IMPAIRED:
        keys = [key_for(code), *keys, "by-impairment"]
    offered = {plot.key: plot for plot in overlays_for(result, primary, sizes)}
    return [offered[key] for key in dict.fromkeys(keys) if key in offered]


def slices_plotted(by: str) -> int:
    """The plots of a way of slicing need no more than so many of its largest slices."""
    return MOST_PARTICULAR if by in FOR_SLICE else MOST_SLICES


def slicings_behind(key: str, names: Collection[str]) -> list[str]:
    """Those of these ways of slicing that the plot with this key may draw from."""
    if key == "folds" or key in (plot.key for plot in OF_SERIES):
        return []
    named = [by for by, slug in zip(names, slugs(names), strict=True) if f"-{key}".endswith(f"-by-{slug}")]
    return named or [by for by in names if by in FOR_SLICE]


def _plots(result: Result, primary: str | None, sizes: Sizes) -> list[Plot]:
    held = Counter(part.by for part in result.slices)
    sizes = sizes or held
    slug_of = {by: slug for by, slug in zip(sizes, slugs(sizes), strict=True) if by in held}
    own = _applying(OF_SERIES, result)
    by_name = {by: _slice_plots(result, by, f"by-{slug}", primary, sizes[by]) for by, slug in slug_of.items()}
    particular = [plot for by in FOR_SLICE for plot in by_name.pop(by, [])]
    general = [
        plot
        for by, plots in by_name.items()
        for plot in (*plots, *_applying(group_plots(result, by, slug_of[by]), result))
    ]
    folds = _applying(map(by_fold, metrics_in(result.task, result.folds, primary)[:1]), result)
    return [*own[:1], *particular, *own[1:], *general, *folds]


def _slice_plots(result: Result, by: str, key: str, primary: str | None, size: int) -> list[Plot]:
    metrics = [metric.on_slice for metric in metrics_in(result.task, slices_of(result, by), primary)]
    if not metrics:
        return []
    plots = _applying(FOR_SLICE.get(by, by_slice)(key, metrics[0], by), result) or by_slice(
        key, metrics[0], by
    )
    cut = f" Of {size:,} slices, the {MOST_SLICES} largest are shown."
    return [
        replace(plot, caption=plot.caption + cut) if plot.key == key and size > MOST_SLICES else plot
        for plot in _applying(plots, result)
    ]


def _applying(plots: Iterable[Plot], result: Result) -> list[Plot]:
    return [plot for plot in plots if plot.data(result)]
