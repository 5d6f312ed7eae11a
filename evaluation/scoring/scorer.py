"""What a task works out for one file: readings of its metrics on any group of trials, and its series."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from benchmark.datasets.truth import Truth
from evaluation.metrics.estimate import Estimate, Undefined, mean_of_folds, standard_error
from evaluation.metrics.spread import NOTHING, Spread, Sums
from evaluation.predictions.reader import Values
from evaluation.scoring.layout import Group, Layout, layout_of
from evaluation.scoring.result import Series

Estimates = Mapping[str, Estimate | Undefined]


@dataclass(frozen=True)
class Reading:
    value: float
    # Called only where an interval or a test is wanted, as it costs more than the value.
    spread: Callable[[], Spread] = Spread
    se: float | None = None
    weak: bool = False
    # An interval holds the fitted thresholds fixed. A test between two files must count their noise too.
    fitting: Sums = NOTHING

    def spread_for_tests(self) -> Spread:
        spread = self.spread()
        return replace(spread, parts=spread.parts._replace(fitting=self.fitting))


Readings = dict[str, Reading | Undefined]


@dataclass(frozen=True)
class Measures:
    readings: Readings
    counts: Mapping[str, int] = field(default_factory=dict)


def read(group: Group, estimates: Estimates) -> Readings:
    """Readings of estimates that were made on the group's trials."""

    def reading(estimate: Estimate) -> Reading:
        return Reading(estimate.value, lambda: group.clusters.spread(estimate.influence))

    return {key: reading(each) if isinstance(each, Estimate) else each for key, each in estimates.items()}


def read_folds(layout: Layout, folds: Sequence[Estimate]) -> Reading:
    """The plain mean of one estimate for each fold, with its standard error."""
    overall = mean_of_folds(folds)
    se = standard_error(np.array([fold.value for fold in folds])) if len(folds) > 1 else None
    return Reading(overall.value, lambda: layout.by_fold.clusters.spread(overall.influence), se)


class Scorer(ABC):
    """One file's values against a truth that has at least one trial to score."""

    layout_of = staticmethod(layout_of)

    def __init__(self, values: Values, truth: Truth) -> None:
        self.values = values
        self.truth = truth
        self.layout = self.layout_of(truth)

    @abstractmethod
    def measure(self, group: Group) -> Measures:
        """The figures of a fold or a slice, from its pooled trials."""

    def overall(self) -> Measures:
        return self.measure(self.layout.whole)

    @abstractmethod
    def series(self) -> dict[str, Series]: ...
