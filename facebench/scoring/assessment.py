"""From a scorer's statistics to a result with intervals, in the same way for every task."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from facebench.datasets.slice_names import names_of
from facebench.datasets.truth import Truth
from facebench.metrics.estimate import Undefined
from facebench.metrics.hashing import BUCKETS
from facebench.metrics.inference import Interval, finite, interval, rate_interval
from facebench.metrics.sampling_error import Packed, SamplingError
from facebench.predictions.format import Answers
from facebench.scoring.differentials import DIFFERENTIALS, MOST_GROUPS, SLICE_METRICS, differentials
from facebench.scoring.losses import LOSSES
from facebench.scoring.metric import Metric
from facebench.scoring.result import Differentials, Fold, MetricValue, MetricValues, Result, Series, Slice
from facebench.scoring.scorer import Scorer, Statistic, Statistics

NO_TRIALS = "There are no trials to score."
TOO_LARGE = "The numbers are too large to compute it."


class Assessment(NamedTuple):
    result: Result
    # One rankable metric's sampling error, in at most 132 kB, for `ranks.rank_intervals`.
    sampling_error: Callable[[str], Packed]


@np.errstate(all="ignore")
def assess(
    scorer_class: type[Scorer], metrics: Sequence[Metric], answers: Answers, truth: Truth, *, intervals: bool
) -> Assessment:
    """Overflow is silent here, because every number is checked before it enters a result."""
    layout, task = scorer_class.layout_of(truth), truth.brief.task
    if not layout.whole:
        undefined = {metric.key: MetricValue(None, NO_TRIALS) for metric in metrics}
        return Assessment(Result(task, 0, undefined), partial(_packed, {}, 0))

    def values(statistics: Statistics, wanted: Iterable[Metric], intervals: bool = intervals) -> MetricValues:
        return {
            metric.key: _metric_value(metric, statistics[metric.key], intervals=intervals)
            for metric in wanted
            if metric.key in statistics
        }

    scorer = scorer_class(answers, truth)
    overall = scorer.overall()
    folds = tuple(
        Fold(number, len(group), values(scorer.measure(group).statistics, metrics, intervals=False))
        for number, group in layout.folds.items()
    )
    slices, between, names = [], [], names_of(truth)
    for by, groups in layout.slicings.items():
        compared: dict[str, Statistics] = {}
        for value, group in groups.items():
            measured = scorer.measure_slice(group)
            held = values(measured.statistics, [*metrics, *SLICE_METRICS.values(), *LOSSES])
            slices.append(Slice(by, value, len(group), held, measured.counts))
            if 1 < len(groups) <= MOST_GROUPS:
                compared[names.get(by, {}).get(value, value)] = measured.statistics
        if compared and (found := differentials(compared)):
            between.append(Differentials(by, values(found, DIFFERENTIALS.values())))
    result = Result(
        task,
        len(layout.whole),
        values(overall.statistics, metrics),
        failures=overall.counts.get("failures", 0),
        folds=folds,
        slices=tuple(slices),
        differentials=tuple(between),
        series=scorer.series() | _worst_series(slices, metrics[0]),
        slice_names=names,
    )
    return Assessment(result, partial(_packed, overall.statistics, result.trials))


def _worst_series(slices: list[Slice], metric: Metric) -> dict[str, Series]:
    worst = worst_slices(slices, metric)
    table = {"by": [part.by for part in worst], "value": [part.value for part in worst]}
    return {"worst_slices": table} if worst else {}


def worst_slices(slices: Iterable[Slice], metric: Metric) -> list[Slice]:
    """For each way of slicing, the slice that is most clearly worse than the mean of them all.

    Its shortfall is counted in lengths of its interval's better side, so that a few unlucky trials do not
    hide a real weakness. Without intervals it is the slice with the worst value.
    """
    valued: dict[str, list[tuple[float, Slice]]] = {}
    for part in slices:
        if (metric_value := part.metrics.get(metric.key)) and metric_value.value is not None:
            valued.setdefault(part.by, []).append((metric_value.value, part))

    def evidence(mean: float, entry: tuple[float, Slice]) -> tuple[float, float]:
        value, part = entry
        low, high = part.metrics[metric.key].ci or (value, value)
        shortfall, side = (
            (mean - value, high - value) if metric.higher_is_better else (value - mean, value - low)
        )
        return shortfall / side if side > 0 else 0, shortfall

    worst = []
    for parts in valued.values():
        trials = sum(part.trials for _, part in parts)
        mean = sum(value * (part.trials / trials) for value, part in parts)
        worst.append(max(parts, key=partial(evidence, mean))[1])
    return worst


@np.errstate(all="ignore")
def _packed(statistics: Statistics, trials: int, key: str) -> Packed:
    statistic = statistics.get(key)
    error = statistic.paired_sampling_error() if isinstance(statistic, Statistic) else SamplingError()
    return error.packed(sketched=trials > BUCKETS)


def _metric_value(metric: Metric, statistic: Statistic | Undefined, *, intervals: bool) -> MetricValue:
    if isinstance(statistic, Undefined):
        return MetricValue(None, statistic.reason)
    value = statistic.value
    if not math.isfinite(value):
        return MetricValue(None, TOO_LARGE)
    ci = interval_of(metric, statistic) if intervals else None
    return MetricValue(value, se=statistic.se, ci=ci and finite(ci), weak=statistic.weak)


def interval_of(metric: Metric, statistic: Statistic) -> Interval | None:
    if statistic.interval:
        return statistic.interval()
    value, error = statistic.value, statistic.sampling_error()
    if not error.units:
        return None
    return rate_interval(value, error) if metric.rate else interval(value, error, metric.low, metric.high)
