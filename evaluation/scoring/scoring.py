"""From a task's readings to results, comparisons and stored spreads, in the same way for every task."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from benchmark.datasets.truth import Truth
from evaluation.metrics.estimate import Undefined
from evaluation.metrics.hashing import BUCKETS
from evaluation.metrics.inference import Interval, differences, holm, interval, p_values, rate_interval
from evaluation.metrics.spread import Packed, Spread
from evaluation.predictions.reader import Reader, Values
from evaluation.scoring.result import (
    Comparison,
    Difference,
    Figure,
    Figures,
    Fold,
    Result,
    Series,
    Slice,
    SliceDifference,
)
from evaluation.scoring.scorer import Measures, Reading, Readings, Scorer
from evaluation.scoring.task import Assessment, Metric, Task

NO_TRIALS = "There are no trials to score."
TOO_LARGE = "The values are too large to compute it."
TOO_FEW = "There are too few subjects for a test."


@dataclass(frozen=True)
class Scoring:
    """Overflow is silent here, because every number is checked before it enters a result."""

    task: str
    metrics: tuple[Metric, ...]
    scorer: type[Scorer]

    def as_task(self, reader: Reader, rankable: Callable[[Truth], list[str]]) -> Task:
        return Task(self.task, self.metrics, reader, rankable, self.assess, self.compare)

    @np.errstate(all="ignore")
    def assess(self, values: Values, truth: Truth) -> Assessment:
        layout = self.scorer.layout_of(truth)
        if not layout.whole:
            figures = {metric.key: Figure(None, NO_TRIALS) for metric in self.metrics}
            return Assessment(Result(self.task, 0, figures), partial(_packed, {}, 0))
        scorer = self.scorer(values, truth)
        overall = scorer.overall()
        folds = tuple(
            Fold(number, len(group), self._figures(scorer.measure(group), intervals=False))
            for number, group in layout.folds.items()
        )
        slices = []
        for (by, value), group in layout.slices.items():
            measures = scorer.measure(group)
            slices.append(Slice(by, value, len(group), self._figures(measures), measures.counts))
        result = Result(
            self.task,
            len(layout.whole),
            self._figures(overall),
            failures=overall.counts.get("failures", 0),
            folds=folds,
            slices=tuple(slices),
            series=scorer.series() | self._worst(slices),
        )
        return Assessment(result, partial(_packed, overall.readings, result.trials))

    def _worst(self, slices: list[Slice]) -> dict[str, Series]:
        worst = worst_slices(slices, self.metrics[0])
        table = {"by": [part.by for part in worst], "value": [part.value for part in worst]}
        return {"worst_slices": table} if worst else {}

    def _figures(self, measures: Measures, *, intervals: bool = True) -> Figures:
        return {
            metric.key: _figure(metric, measures.readings[metric.key], intervals=intervals)
            for metric in self.metrics
            if metric.key in measures.readings
        }

    @np.errstate(all="ignore")
    def compare(self, a: Values, b: Values, truth: Truth) -> Comparison:
        """A minus B. Each metric's p-values are corrected over the slices; intervals are not."""
        layout = self.scorer.layout_of(truth)
        keys = [metric.key for metric in self.metrics if metric.compared]
        if not layout.whole:
            return Comparison(dict.fromkeys(keys, Difference(None, reason=NO_TRIALS)))

        def paired(a: Measures, b: Measures) -> dict[str, Difference]:
            return {key: _difference(a.readings[key], b.readings[key]) for key in keys if key in a.readings}

        first, second = self.scorer(a, truth), self.scorer(b, truth)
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


@np.errstate(all="ignore")
def _packed(readings: Readings, trials: int, key: str) -> Packed:
    reading = readings.get(key)
    spread = reading.spread_for_tests() if isinstance(reading, Reading) else Spread()
    return spread.packed(sketched=trials > BUCKETS)


def worst_slices(slices: Iterable[Slice], metric: Metric) -> list[Slice]:
    """For each way of slicing, the slice where the metric is worst."""
    valued: dict[str, list[tuple[float, Slice]]] = {}
    for part in slices:
        if (figure := part.metrics.get(metric.key)) and figure.value is not None:
            valued.setdefault(part.by, []).append((figure.value, part))
    worst = min if metric.higher_is_better else max
    return [worst(parts, key=lambda entry: entry[0])[1] for parts in valued.values()]


def _figure(metric: Metric, reading: Reading | Undefined, *, intervals: bool) -> Figure:
    if isinstance(reading, Undefined):
        return Figure(None, reading.reason)
    value = reading.value
    if not math.isfinite(value):
        return Figure(None, TOO_LARGE)
    ci = None
    if intervals and (spread := reading.spread()).units:
        ci = rate_interval(value, spread) if metric.rate else interval(value, spread, metric.low, metric.high)
    return Figure(value, se=reading.se, ci=ci and _finite(ci), weak=reading.weak)


def _difference(a: Reading | Undefined, b: Reading | Undefined) -> Difference:
    if isinstance(a, Undefined):
        return Difference(None, reason=a.reason)
    if isinstance(b, Undefined):
        return Difference(None, reason=b.reason)
    if not math.isfinite(a.value - b.value):
        return Difference(None, reason=TOO_LARGE)
    gap, spread = float(differences(a.value, b.value)), a.spread_for_tests() - b.spread_for_tests()
    ci = _finite(interval(gap, spread)) if spread.units else None
    if ci is None and gap:
        return Difference(gap, reason=TOO_LARGE if spread.units else TOO_FEW)
    return Difference(gap, ci, float(p_values(gap, spread.error(), spread.units)))


def _finite(ci: Interval) -> Interval | None:
    return ci if all(map(math.isfinite, ci)) else None
