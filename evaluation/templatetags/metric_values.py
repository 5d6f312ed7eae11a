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
