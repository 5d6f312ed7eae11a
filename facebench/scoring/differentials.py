"""Differences between the groups of one way of slicing, with every group judged at the same thresholds."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from facebench.metrics.differentials import Groups, gini
from facebench.metrics.estimate import Undefined
from facebench.metrics.inference import Interval
from facebench.scoring.curve import FARS
from facebench.scoring.metric import Metric
from facebench.scoring.scorer import Statistic, Statistics

MOST_GROUPS = 20
# As in a key: 1e-1 to 1e-6.
FAR_NAMES = {key.removeprefix("tar_at_far_"): far for key, far in FARS.items()}
_lower = partial(Metric, higher_is_better=False, headline=False)
_ratio = partial(_lower, low=1, high=None)
_RATES = {"fmr": "impostor pairs accepted", "fnmr": "genuine pairs rejected"}


def _rate_at(far: str, rate: str) -> Metric:
    title = f"{rate.upper()} at FAR {far}"
    convention = (
        f"{title} is a group's share of {_RATES[rate]} at the threshold that gives all pairs that FAR."
    )
    return _lower(f"{rate}_at_far_{far}", title, convention, rate=True, compared=False, digits=2)


# What only slices have. They take no paired test: their sampling errors hold the threshold fixed.
SLICE_METRICS = {
    metric.key: metric
    for metric in (
        *(_rate_at(far, rate) for far in FAR_NAMES for rate in _RATES),
        _lower(
            "mean_error",
            "Mean error",
            "The mean error is that of the predicted minus the true rating.",
            low=None,
            high=None,
            compared=False,
        ),
    )
}


def _at_far(far: str) -> Iterator[Metric]:
    for rate in _RATES:
        title = f"{rate.upper()} ratio at FAR {far}"
        convention = f"{title} is the highest group's {rate.upper()} over the lowest group's."
        yield _ratio(f"{rate}_ratio_at_far_{far}", title, convention)
    title = f"GARBE at FAR {far}"
    convention = f"{title} is the mean of the Gini coefficients of the groups' FMRs and FNMRs."
    yield _lower(f"garbe_at_far_{far}", title, convention)


DIFFERENTIALS = {
    metric.key: metric
    for metric in (
        Metric(
            "accuracy_mean", "Mean accuracy", "Mean accuracy is the plain mean over the groups.", rate=True
        ),
        _lower(
            "accuracy_deviation",
            "Deviation",
            "The deviation is the sample deviation (n - 1) of the groups' accuracies.",
            rate=True,
        ),
        _ratio("ser", "SER", "SER is the highest group's error rate over the lowest group's."),
        *(metric for far in FAR_NAMES for metric in _at_far(far)),
        _lower(
            "mae_gap",
            "MAE gap",
            "The MAE gap is the highest group's MAE minus the lowest.",
            high=None,
        ),
        _lower(
            "mean_error_gap",
            "Mean error gap",
            "The mean error gap is the highest group's mean error minus the lowest.",
            high=None,
        ),
    )
}


class _Column:
    """One metric of every group."""

    def __init__(self, groups: Mapping[str, Statistics], key: str, *, rates: bool = True) -> None:
        self._names, self._rates = list(groups), rates
        found = {name: statistics[key] for name, statistics in groups.items()}
        self._statistics = [each for each in found.values() if isinstance(each, Statistic)]
        reasons = (f"{name}: {each.reason}" for name, each in found.items() if isinstance(each, Undefined))
        self.undefined = next(map(Undefined, reasons), None)
        self.values = np.array([each.value for each in self._statistics])
        self.weak = any(each.weak for each in self._statistics)

    @cached_property
    def _groups(self) -> Groups | None:
        errors = [each.sampling_error() for each in self._statistics]
        return Groups(self.values, errors, rates=self._rates) if all(each.units for each in errors) else None

    def statistic(
        self, value: Callable[[], float], interval: Callable[[Groups], Interval]
    ) -> Statistic | Undefined:
        if self.undefined:
            return self.undefined
        point = float(value())

        def ends() -> Interval | None:
            if self._groups is None:
                return None
            low, high = interval(self._groups)
            # Rounding must not leave the value outside.
            return min(low, point), max(high, point)

        return Statistic(point, weak=self.weak, interval=ends)

    def gap(self) -> Statistic | Undefined:
        return self.statistic(lambda: np.ptp(self.values), Groups.gap_interval)

    def ratio(self) -> Statistic | Undefined:
        if not self.undefined and not self.values.all():
            return Undefined(f"{self._names[self.values.argmin()]} has no such error, so there is no ratio.")
        return self.statistic(lambda: self.values.max() / self.values.min(), Groups.ratio_interval)


def _garbe(*columns: _Column) -> Statistic | Undefined:
    if undefined := next((column.undefined for column in columns if column.undefined), None):
        return undefined
    if not all(column.values.any() for column in columns):
        return Undefined("It needs a false match and a false non-match.")
    return Statistic(math.fsum(gini(column.values) for column in columns) / 2, weak=columns[0].weak)


def _of_accuracy(groups: Mapping[str, Statistics]) -> Statistics:
    def error_rate(accuracy: Statistic | Undefined) -> Statistic | Undefined:
        # The sampling error keeps its sign, which is the same for every group and so changes no variance.
        return replace(accuracy, value=1 - accuracy.value) if isinstance(accuracy, Statistic) else accuracy

    right = _Column(groups, "accuracy")
    wrong = _Column({name: {"error": error_rate(each["accuracy"])} for name, each in groups.items()}, "error")
    if right.undefined:
        return {}
    return {
        "accuracy_mean": right.statistic(right.values.mean, Groups.mean_interval),
        "accuracy_deviation": right.statistic(lambda: right.values.std(ddof=1), Groups.deviation_interval),
        "ser": wrong.ratio(),
    }


def differentials(groups: Mapping[str, Statistics]) -> Statistics:
    """Those that the groups' statistics allow. There are two groups or more."""
    keys = next(iter(groups.values())).keys()
    statistics = _of_accuracy(groups) if "accuracy" in keys else {}
    for far in FAR_NAMES:
        if f"fmr_at_far_{far}" in keys:
            columns = {rate: _Column(groups, f"{rate}_at_far_{far}") for rate in _RATES}
            statistics |= {f"{rate}_ratio_at_far_{far}": each.ratio() for rate, each in columns.items()}
            statistics[f"garbe_at_far_{far}"] = _garbe(*columns.values())
    for key in ("mae", "mean_error"):
        if key in keys:
            statistics[f"{key}_gap"] = _Column(groups, key, rates=False).gap()
    return statistics
