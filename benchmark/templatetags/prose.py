import re

from django import template
from django.utils.html import escape
from django.utils.safestring import mark_safe

register = template.Library()


@register.filter
def code_spans(message: object) -> str:
    """Messages are written for terminals too, and mark names with backticks."""
    return mark_safe(re.sub("`([^`]+)`", r"<code>\1</code>", escape(message)))
