from html import escape
from typing import Any

from django import template
from django.utils.html import conditional_escape
from django.utils.safestring import mark_safe

from evaluation.templatetags.metric_values import metric_value
from facebench.exports.sheet import Cell, Sheet, ValueCell, printed
from facebench.plots.contents import words
from facebench.scoring.metric import Metric
from facebench.scoring.result import MetricValue, MetricValues
from leaderboard.boards.menus import Menu

register = template.Library()
register.filter(words)


@register.filter
def of(metric_values: MetricValues, metric: Metric) -> MetricValue | None:
    return metric_values.get(metric.key)


def _cell(cell: Cell, *, textual: bool, best: bool) -> str:
    """Written here, as a template would take five times as long over a table of hundreds of cells."""
    # Only long text may wrap.
    style = ("name" if len(printed(cell)) > 20 else "") if textual else "num strong" if best else "num"
    if isinstance(cell, ValueCell):
        content = conditional_escape(metric_value(cell.metric, cell.metric_value, cell.decimals, cell.signed))
    else:
        content = mark_safe(f"<bdi>{escape(printed(cell))}</bdi>")
    return f'<td class="{style}">{content}</td>'


@register.inclusion_tag("leaderboard/sheet.html")
def table(sheet: Sheet) -> dict[str, Any]:
    textual, best = sheet.textual, sheet.best
    rows = [
        mark_safe(
            "".join(
                _cell(cell, textual=textual[column], best=(place, column) in best)
                for column, cell in enumerate(row)
            )
        )
        for place, row in enumerate(sheet.rows)
    ]
    weak = any(isinstance(cell, ValueCell) and cell.metric_value.weak for row in sheet.rows for cell in row)
    return {"sheet": sheet, "weak": weak, "headings": zip(sheet.headings, textual, strict=True), "rows": rows}


@register.simple_tag
def options(menu: Menu, chosen: str) -> str:
    """A menu may have thousands."""
    groups = []
    for group, choices in menu.items():
        listed = "".join(
            f'<option value="{escape(value)}"{" selected" * (value == chosen)}>{escape(label)}</option>'
            for value, label in choices.items()
        )
        groups.append(f'<optgroup label="{escape(group)}">{listed}</optgroup>' if group else listed)
    return mark_safe("".join(groups))


@register.filter
def format_name(key: str) -> str:
    return {"md": "Markdown", "tex": "LaTeX"}.get(key, key.upper())
