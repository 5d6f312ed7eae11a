"""Ranking by the groups' mean accuracy minus its deviation, so that uneven results cost a method."""

import re
from dataclasses import replace
from functools import lru_cache, partial, reduce

import numpy as np

from facebench.datasets.truth import Truth
from facebench.metrics import combining
from facebench.metrics.estimate import Floats, Undefined
from facebench.metrics.inference import Interval, interval, rate_interval
from facebench.metrics.sampling_error import SamplingError, Sums
from facebench.scoring.differentials import MOST_GROUPS
from facebench.scoring.layout import Group, layout_of
from facebench.scoring.metric import Metric
from facebench.scoring.scorer import GroupStatistics, Scorer, Statistic

PREFIX = "mean_minus_deviation_by_"
# A key goes into addresses and queries, so a slicing with another name cannot rank.
_NAME = re.compile(r"(?=.{1,60}$)[^\W_]+(?:[ _-][^\W_]+)*")


def metric_across(key: str) -> Metric:
    by = key.removeprefix(PREFIX).replace("_", " ")
    convention = (
        f"Mean minus deviation is the plain mean of the accuracies of the groups by {by}, all judged at the "
        "same thresholds, minus their sample deviation (n - 1)."
    )
    return Metric(key, f"Mean minus deviation by {by}", convention, rate=True, low=None)


def keys_across(truth: Truth) -> list[str]:
    """One for each slicing into 2 to 20 groups. Each side of a split must hold every group."""
    sides = truth.table.get_column("split", default=None)

    def on_every_side(group: Group) -> bool:
        return sides is None or sides[group.rows].n_unique() == sides.n_unique()

    return [
        PREFIX + by
        for by, groups in layout_of(truth).slicings.items()
        if 1 < len(groups) <= MOST_GROUPS and _NAME.fullmatch(by) and all(map(on_every_side, groups.values()))
    ]


@lru_cache(maxsize=64)
def scorer_across(scorer: type[Scorer], key: str) -> type[Scorer]:
    """The same scorer, whose overall statistics also hold `key`."""

    class Across(scorer):  # type: ignore[misc, valid-type]
        def overall(self) -> GroupStatistics:
            measured: GroupStatistics = super().overall()
            groups = self.layout.slicings.get(key.removeprefix(PREFIX), {}).values()
            accuracies = [self.measure(group).statistics["accuracy"] for group in groups]
            measured.statistics[key] = _mean_minus_deviation(measured.statistics["accuracy"], accuracies)
            return measured

    return Across


def _mean_minus_deviation(
    whole: Statistic | Undefined, accuracies: list[Statistic | Undefined]
) -> Statistic | Undefined:
    if isinstance(whole, Undefined):
        return whole
    groups = [each for each in accuracies if isinstance(each, Statistic)]
    if len(groups) < 2:
        return Undefined("A deviation needs two groups or more.")
    values = np.array([each.value for each in groups])
    slopes = 1 / len(values) - combining.deviation_slopes(values[None])[0]

    def sampling_error() -> SamplingError:
        first, *others = (each.sampling_error().scaled(x) for each, x in zip(groups, slopes, strict=True))
        return reduce(lambda total, each: total - each.scaled(-1), others, first)

    # Sorted, so that files whose groups have the same values in another order tie.
    value = float(np.sort(values).mean() - np.sort(values).std(ddof=1))
    # The thresholds' noise grows as sampling noise does, when the groups count unequally.
    fitting = Sums(whole.fitting.keys, whole.fitting.amounts * np.sqrt(len(values) * np.square(slopes).sum()))
    statistic = Statistic(value, sampling_error, fitting=fitting)
    return replace(statistic, interval=partial(_interval, statistic, groups))


def _interval(statistic: Statistic, groups: list[Statistic]) -> Interval | None:
    """The wider of two: one allows for the deviation's bias, the other for subjects that groups share."""
    error = statistic.sampling_error()
    if not error.units:
        return None
    values: Floats = np.array([[each.value for each in groups]])
    low, high = np.transpose([rate_interval(each.value, each.sampling_error()) for each in groups])
    weights = np.full(len(groups), 1 / len(groups))
    joined = combining.mean_minus_deviation(combining.Estimates(values, values - low, high - values), weights)
    linear = interval(statistic.value, error)
    return (
        min(linear[0], statistic.value - float(joined.below[0])),
        min(max(linear[1], statistic.value + float(joined.above[0])), 1),
    )
