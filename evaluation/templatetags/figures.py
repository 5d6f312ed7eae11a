from django import template
from django.utils.html import format_html

from evaluation.scoring import display
from evaluation.scoring.result import Figure
from evaluation.scoring.task import Metric

register = template.Library()
register.filter(display.heading)
register.simple_tag(display.number)
register.simple_tag(display.interval)


@register.simple_tag
def figure(metric: Metric, shown: Figure | None, decimals: int | None = None, signed: bool = False) -> str:
    """The value, with its interval where it has one, and a remark on hover."""
    shown = shown or Figure(None)
    text = display.number(metric, shown.value, decimals, signed=signed) + ("\N{DAGGER}" if shown.weak else "")
    remark = display.remark(shown)
    value = format_html('<span title="{}">{}</span>', remark, text) if remark else text
    return (
        format_html('{} <small class="ci">{}</small>', value, display.interval(metric, shown.ci))
        if shown.ci
        else value
    )
