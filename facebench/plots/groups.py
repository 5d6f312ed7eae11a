"""The errors of each group, where all are judged alike."""

from dataclasses import replace

from facebench.plots.contents import slices_of, words
from facebench.plots.plot import Plot
from facebench.plots.slices import INTERVALS, by_slice
from facebench.scoring.differentials import FAR_NAMES, SLICE_METRICS
from facebench.scoring.result import Result


def main_far(result: Result) -> str | None:
    """The FAR to show where there is room for one: the lowest well-supported one, or else the highest."""
    tars = {far: result.metrics.get(f"tar_at_far_{far}") for far in FAR_NAMES}
    weak = {far: tar.weak for far, tar in tars.items() if tar and tar.value is not None}
    return next((far for far in reversed(weak) if not weak[far]), next(iter(weak), None))


def group_plots(result: Result, by: str, slug: str) -> list[Plot]:
    """FMR and FNMR at a shared threshold, or the mean error."""
    if not result.differentials_by(by):
        return []
    held, far = slices_of(result, by)[0].metrics, main_far(result)
    keys = {"fmr": f"fmr_at_far_{far}", "fnmr": f"fnmr_at_far_{far}", "error": "mean_error"}
    return [
        replace(plot, caption=f"{SLICE_METRICS[key].convention} One row for each {words(by)}. {INTERVALS}")
        for name, key in keys.items()
        if key in held
        for plot in by_slice(f"{name}-by-{slug}", SLICE_METRICS[key], by)
    ]
