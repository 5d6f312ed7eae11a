from collections.abc import Mapping, Sequence

from django import template
from django.utils.html import format_html, format_html_join

from benchmark.declared_fields import NUMBER, Declared, DeclaredField, for_readers
from benchmark.models import Dataset, Protocol
from evaluation.submissions.declaring import declarations, fields_by_protocol
from facebench.scoring.display import NO_VALUE

register = template.Library()
register.filter(declarations)
register.filter(for_readers)


@register.filter
def required_keys(place: Protocol | Dataset) -> list[tuple[str, str]]:
    """What a copy-ready command must declare: each key, and a word that stands for its value."""
    among = "protocol" if isinstance(place, Protocol) else "protocol__dataset"
    asked = fields_by_protocol(**{among: place}).values()
    return list(
        {field.key: field.type.upper() for fields in asked for field in fields if field.required}.items()
    )


def _cell(field: DeclaredField, value: Declared | None) -> str:
    style = "num" if field.type == NUMBER else "name" if len(str(value)) > 20 else ""
    if value is None:
        return format_html('<td class="quiet {}" title="Not declared">{}</td>', style, NO_VALUE)
    return format_html('<td class="{}"><bdi>{}</bdi></td>', style, for_readers(value))


@register.simple_tag
def declared_cells(fields: Sequence[DeclaredField], declared: Mapping[str, Declared | None]) -> str:
    return format_html_join("", "{}", ((_cell(field, declared[field.key]),) for field in fields))
