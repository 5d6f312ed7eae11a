import re
from collections.abc import Iterable
from typing import Any

from django import template
from django.utils.html import escape, format_html
from django.utils.safestring import mark_safe

from facebench.scoring import display
from facebench.scoring.metric import Metric
from facebench.scoring.result import MetricValue

register = template.Library()
register.simple_tag(display.number)
register.simple_tag(display.interval)


@register.filter
def unbroken(title: str) -> str:
    """A browser would break `1e-3` after its minus, which then reads as another rate."""
    return mark_safe(re.sub(r"\b1e-\d+", r'<span class="unbroken">\g<0></span>', escape(title)))


@register.filter
def heading(metric: Metric) -> str:
    return unbroken(display.heading(metric))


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
