"""Times are written in UTC, and a script rewrites them in the viewer's own zone."""

from datetime import datetime

from django import template
from django.utils.html import format_html

register = template.Library()


@register.filter
def moment(time: datetime) -> str:
    return format_html('<time datetime="{}">{} UTC</time>', time.isoformat(), f"{time:%Y-%m-%d %H:%M}")


@register.filter
def day(time: datetime) -> str:
    return format_html('<time datetime="{}" data-day>{}</time>', time.isoformat(), f"{time:%Y-%m-%d}")
