from collections.abc import Iterable
from typing import Any

from django import template
from django.utils.html import format_html

from facebench.scoring import display
from facebench.scoring.metric import Metric
from facebench.scoring.result import MetricValue

register = template.Library()
register.filter(display.heading)
register.simple_tag(display.number)
register.simple_tag(display.interval)


@register.simple_tag
def values_legend(rows: Iterable[tuple[Any, ...]]) -> str:
    """For rows that begin as those of `primary_values` do: a submission, its disclosure and its value."""
    legend = display.legend([(disclosure.primary, shown) for _, disclosure, shown, *_ in rows if shown])
    return legend and format_html('<p class="fine">{}</p>', legend)


@register.simple_tag
def metric_value(
    metric: Metric, shown: MetricValue | None, decimals: int | None = None, signed: bool = False
) -> str:
    """The value, with its interval where it has one, and a remark on hover."""
    shown = shown or MetricValue(None)
    text = display.number(metric, shown.value, decimals, signed=signed) + ("\N{DAGGER}" if shown.weak else "")
    remark = display.remark(shown)
    value = format_html('<span title="{}">{}</span>', remark, text) if remark else text
    return (
        format_html('{} <small class="ci">{}</small>', value, display.interval(metric, shown.ci))
        if shown.ci
        else value
    )
