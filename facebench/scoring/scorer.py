"""The base class of each task's scorer, which measures one file on any group of trials."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from facebench.datasets.truth import Truth
from facebench.metrics.estimate import Estimate, Undefined, mean_of_folds, standard_error
from facebench.metrics.inference import Interval
from facebench.metrics.sampling_error import NOTHING, SamplingError, Sums
from facebench.predictions.format import Answers
from facebench.scoring.layout import Group, Layout, layout_of
from facebench.scoring.result import Series

Estimates = Mapping[str, Estimate | Undefined]


@dataclass(frozen=True)
class Statistic:
    """A metric on one group of trials, before it has an interval."""

    value: float
    # Called only where an interval or a test is wanted, as it costs more than the value.
    sampling_error: Callable[[], SamplingError] = SamplingError
    se: float | None = None
    weak: bool = False
    # An interval holds the fitted thresholds fixed. A test between two files must count their noise too.
    fitting: Sums = NOTHING
    # For a value whose interval does not follow from `sampling_error` and the metric's range.
    interval: Callable[[], Interval | None] | None = None

    def paired_sampling_error(self) -> SamplingError:
        sampling_error = self.sampling_error()
        if self.fitting is NOTHING:
            return sampling_error
        return replace(sampling_error, parts=sampling_error.parts._replace(fitting=self.fitting))


Statistics = dict[str, Statistic | Undefined]


@dataclass(frozen=True)
class GroupStatistics:
    statistics: Statistics
    counts: Mapping[str, int] = field(default_factory=dict)


def statistics_of(group: Group, estimates: Estimates) -> Statistics:
    """The estimates with their sampling errors. They must have been made on the group's trials."""

    def statistic(estimate: Estimate) -> Statistic:
        return Statistic(estimate.value, lambda: group.clusters.sampling_error(estimate.influence))

    return {key: statistic(each) if isinstance(each, Estimate) else each for key, each in estimates.items()}


def over_folds(layout: Layout, folds: Sequence[Estimate]) -> Statistic:
    """The plain mean of one estimate for each fold, with its standard error."""
    overall = mean_of_folds(folds)
    se = standard_error(np.array([fold.value for fold in folds])) if len(folds) > 1 else None
    return Statistic(overall.value, lambda: layout.by_fold.clusters.sampling_error(overall.influence), se)


class Scorer(ABC):
    """One file's values against a truth that has at least one trial to score."""

    layout_of = staticmethod(layout_of)

    def __init__(self, values: Answers, truth: Truth) -> None:
        self.values = values
        self.truth = truth
        self.layout = self.layout_of(truth)

    @abstractmethod
    def measure(self, group: Group) -> GroupStatistics:
        """The values of a fold or a slice, from its pooled trials."""

    def measure_slice(self, group: Group) -> GroupStatistics:
        """With the values that only slices have."""
        return self.measure(group)

    def overall(self) -> GroupStatistics:
        return self.measure(self.layout.whole)

    @abstractmethod
    def series(self) -> dict[str, Series]: ...
