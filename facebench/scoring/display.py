"""How a value is written, the same on pages, in exports and in a terminal."""

from facebench.scoring.metric import Metric
from facebench.scoring.result import MetricValue

DECIMALS = 4
NO_VALUE = "\N{EN DASH}"


def heading(metric: Metric) -> str:
    return f"{metric.title} (%)" if metric.rate else metric.title


def number(metric: Metric, value: float | None, decimals: int | None = None, *, signed: bool = False) -> str:
    """`decimals` counts places of the fraction, so a rate shows two fewer."""
    if value is None:
        return NO_VALUE
    places = decimals or DECIMALS
    if metric.rate:
        value, places = value * 100, places - 2
    return f"{value:{'+' if signed else ''}z.{places}{'f' if abs(value) < 1e7 else 'e'}}"


def interval(metric: Metric, ci: tuple[float, float] | None) -> str:
    return f"[{number(metric, ci[0])}, {number(metric, ci[1])}]" if ci else ""


def remark(metric_value: MetricValue) -> str:
    return metric_value.reason or (
        "Weakly supported: it rests on few impostor pairs." if metric_value.weak else ""
    )
