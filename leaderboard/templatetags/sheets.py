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


def _cell(cell: Cell, *, textual: bool, best: bool, is_name: bool) -> str:
    """Written here, as a template would take five times as long over a table of hundreds of cells."""
    # Only long text may wrap.
    style = ("name" if len(printed(cell)) > 20 else "") if textual else "num strong" if best else "num"
    if isinstance(cell, ValueCell):
        content = conditional_escape(metric_value(cell.metric, cell.metric_value, cell.decimals, cell.signed))
    else:
        content = mark_safe(f"<bdi>{escape(printed(cell))}</bdi>")
    if is_name:
        return f'<th scope="row" class="{style}">{content}</th>'
    return f'<td class="{style}">{content}</td>'


def _order(sheet: Sheet, name: str, main: str) -> list[int]:
    """The name's column, then the main one and those after it, then those that were passed over."""
    first = sheet.keys.index(name) if name else 0
    others = [column for column in range(len(sheet.columns)) if column != first]
    valued = (column for column in others if sheet.value_cells_in(column))
    second = sheet.keys.index(main) if main else next(valued, 0)
    return [first, *sorted(others, key=lambda column: column < second)]


@register.inclusion_tag("leaderboard/sheet.html")
def table(sheet: Sheet, name: str = "", main: str = "") -> dict[str, Any]:
    """`name` and `main` are columns' keys. By default: the first column, and the first with values."""
    textual, best, headings, order = sheet.textual, sheet.best, sheet.headings, _order(sheet, name, main)
    rows = [
        mark_safe(
            "".join(
                _cell(row[at], textual=textual[at], best=(place, at) in best, is_name=at == order[0])
                for at in order
            )
        )
        for place, row in enumerate(sheet.rows)
    ]
    weak = any(isinstance(cell, ValueCell) and cell.metric_value.weak for row in sheet.rows for cell in row)
    return {
        "sheet": sheet,
        "weak": weak,
        "headings": [(headings[at], textual[at]) for at in order],
        "rows": rows,
    }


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
