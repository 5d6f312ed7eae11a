"""Paired tests of two files on the same trials, in the same way for every task."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from facebench.datasets.truth import Truth
from facebench.metrics.estimate import Undefined
from facebench.metrics.inference import differences, finite, holm, interval, p_values
from facebench.predictions.format import Answers
from facebench.scoring.assessment import NO_TRIALS, TOO_LARGE
from facebench.scoring.metric import Metric
from facebench.scoring.result import Comparison, Difference, SliceDifference
from facebench.scoring.scorer import GroupStatistics, Scorer, Statistic

TOO_FEW = "There are too few subjects for a test."


@np.errstate(all="ignore")
def compare(
    scorer_class: type[Scorer], metrics: Sequence[Metric], a: Answers, b: Answers, truth: Truth
) -> Comparison:
    """A minus B. Each metric's p-values are corrected over the slices; intervals are not."""
    layout = scorer_class.layout_of(truth)
    keys = [metric.key for metric in metrics if metric.compared]
    if not layout.whole:
        return Comparison(dict.fromkeys(keys, Difference(None, reason=NO_TRIALS)))

    def paired(a: GroupStatistics, b: GroupStatistics) -> dict[str, Difference]:
        return {key: _difference(a.statistics[key], b.statistics[key]) for key in keys if key in a.statistics}

    first, second = scorer_class(a, truth), scorer_class(b, truth)
    parts = [paired(first.measure(group), second.measure(group)) for group in layout.slices.values()]
    for key in keys:
        tested = [part for part in parts if key in part and part[key].p is not None]
        for part, p in zip(tested, holm(np.array([part[key].p for part in tested])), strict=True):
            part[key] = replace(part[key], p=float(p))
    slices = tuple(
        SliceDifference(by, value, len(group), part)
        for ((by, value), group), part in zip(layout.slices.items(), parts, strict=True)
    )
    return Comparison(paired(first.overall(), second.overall()), slices)


def _difference(a: Statistic | Undefined, b: Statistic | Undefined) -> Difference:
    if isinstance(a, Undefined):
        return Difference(None, reason=a.reason)
    if isinstance(b, Undefined):
        return Difference(None, reason=b.reason)
    if not math.isfinite(a.value - b.value):
        return Difference(None, reason=TOO_LARGE)
    gap, error = float(differences(a.value, b.value)), a.paired_sampling_error() - b.paired_sampling_error()
    ci = finite(interval(gap, error)) if error.units else None
    if ci is None and gap:
        return Difference(gap, reason=TOO_LARGE if error.units else TOO_FEW)
    return Difference(gap, ci, float(p_values(gap, error.standard_error(), error.units)))
