"""What a task declares. Nothing outside a task's module branches on its name."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from benchmark.datasets.truth import Truth
from evaluation.metrics.spread import Packed
from evaluation.predictions.reader import Reader, Values
from evaluation.scoring.result import Comparison, Result


@dataclass(frozen=True)
class Metric:
    key: str
    title: str
    # One sentence that names the convention used, fit for a paper's methods section.
    convention: str
    higher_is_better: bool = True
    # Shown as a percentage on pages; JSON always holds fractions.
    rate: bool = False
    # A column of the board. The others appear on a submission's own page.
    headline: bool = True
    # The values that it can take, which its interval stays within; None for no bound.
    low: float | None = 0
    high: float | None = 1
    # False for a figure that describes a file, and has no paired test against another.
    compared: bool = True


class Assessment(NamedTuple):
    result: Result
    # One rankable metric's sampling error, in at most 132 kB, for `ranks.rank_intervals`.
    spread: Callable[[str], Packed]


@dataclass(frozen=True)
class Task:
    name: str
    metrics: tuple[Metric, ...]
    reader: Reader
    # The keys of the metrics that this truth can rank by, the default first.
    rankable: Callable[[Truth], list[str]]
    assess: Callable[[Values, Truth], Assessment]
    compare: Callable[[Values, Values, Truth], Comparison]

    def score(self, values: Values, truth: Truth) -> Result:
        return self.assess(values, truth).result

    def metric(self, key: str) -> Metric:
        return next(metric for metric in self.metrics if metric.key == key)
