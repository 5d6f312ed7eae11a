"""How a value is written, the same on pages, in exports and in a terminal."""

import math
from collections.abc import Sequence

from facebench.scoring.metric import Metric
from facebench.scoring.result import MetricValue, MetricValues

DECIMALS = 4
MOST_DECIMALS = 8
# Below this a value is what rounding left of 0.
NEGLIGIBLE = 1e-13
INTERVALS = "Brackets give 95% intervals."
NO_VALUE = "\N{EN DASH}"


def heading(metric: Metric) -> str:
    return f"{metric.title} (%)" if metric.rate else metric.title


def value_shown(metric: Metric, metric_values: MetricValues) -> MetricValue | None:
    return None if metric.yields_to in metric_values else metric_values.get(metric.key)


def number(metric: Metric, value: float | None, decimals: int | None = None, *, signed: bool = False) -> str:
    """`decimals` counts places of the fraction, so a rate shows two fewer. Else small values get more."""
    if value is None:
        return NO_VALUE
    sign, places = "+" if signed else "", decimals or DECIMALS
    if not decimals and NEGLIGIBLE < abs(value) < 1:
        places = max(places, metric.digits - 1 - math.floor(math.log10(abs(value))))
    is_tiny = places > MOST_DECIMALS
    if metric.rate:
        value, places = value * 100, places - 2
    if is_tiny:
        return f"{value:{sign}.2e}"
    return f"{value:{sign}z.{places}{'f' if abs(value) < 1e7 else 'e'}}"


def interval(metric: Metric, ci: tuple[float, float] | None) -> str:
    return f"[{number(metric, ci[0])}, {number(metric, ci[1])}]" if ci else ""


def legend(shown: Sequence[tuple[Metric, MetricValue | None]]) -> str:
    """What any brackets are, and which way each metric is better."""
    ways: dict[bool, dict[str, None]] = {True: {}, False: {}}
    for metric, _ in shown:
        if metric.has_direction:
            # One `TAR` stands for every `TAR at FAR`.
            ways[metric.higher_is_better][metric.title.partition(" at ")[0]] = None
    higher, lower = list(ways[True]), list(ways[False])
    better = "Higher is better." if higher else "Lower is better." if lower else ""
    if higher and lower:
        better = f"Higher is better for {_listed(higher)}; lower for {_listed(lower)}."
    return f"{INTERVALS} {better}" if any(each and each.ci for _, each in shown) else better


def _listed(titles: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(titles[:-1]), titles[-1]]))


def remark(metric_value: MetricValue) -> str:
    return metric_value.reason or (
        "Weakly supported: it rests on few impostor pairs." if metric_value.weak else ""
    )
