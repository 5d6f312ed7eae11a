from html import escape
from typing import Any

from django import template
from django.utils.html import conditional_escape
from django.utils.safestring import mark_safe

from evaluation.templatetags.metric_values import metric_value
from facebench.exports.sheet import Cell, Sheet, ValueCell, printed
from facebench.plots.contents import words
from facebench.scoring.display import value_shown
from facebench.scoring.metric import Metric
from facebench.scoring.result import MetricValue, MetricValues
from leaderboard.boards.menus import Menu

# Only longer text may wrap.
SHORT_TEXT = 20
TEAM = "Team"

register = template.Library()
register.filter(words)


@register.filter
def of(metric_values: MetricValues, metric: Metric) -> MetricValue | None:
    return value_shown(metric, metric_values)


def _cell(cell: Cell, *, textual: bool, best: bool) -> str:
    """Written here, as a template would take five times as long over a table of hundreds of cells."""
    style = (
        ("name" if len(printed(cell)) > SHORT_TEXT else "") if textual else "num strong" if best else "num"
    )
    if isinstance(cell, ValueCell):
        content = conditional_escape(metric_value(cell.metric, cell.metric_value, cell.decimals, cell.signed))
    else:
        content = mark_safe(f"<bdi>{escape(printed(cell))}</bdi>")
    return f'<td class="{style}">{content}</td>'


def _name_cell(cell: Cell, team: Cell) -> str:
    """Two teams may give their methods one name."""
    below = f" <small><bdi>{escape(printed(team))}</bdi></small>" if team else ""
    style = "name" if team or len(printed(cell)) > SHORT_TEXT else ""
    return f'<th scope="row" class="{style}"><bdi>{escape(printed(cell))}</bdi>{below}</th>'


def _order(sheet: Sheet, name: str, main: str) -> list[int]:
    """The name's column, then the main one and those after it, then those that were passed over."""
    first = sheet.keys.index(name) if name else 0
    others = [column for column, key in enumerate(sheet.keys) if column != first and key != TEAM]
    valued = (column for column in others if sheet.value_cells_in(column))
    second = sheet.keys.index(main) if main else next(valued, 0)
    return [first, *sorted(others, key=lambda column: column < second)]


@register.inclusion_tag("leaderboard/sheet.html")
def table(sheet: Sheet, name: str = "", main: str = "") -> dict[str, Any]:
    """`name` and `main` are columns' keys. By default: the first column, and the first with values."""
    textual, best, headings, order = sheet.textual, sheet.best, sheet.headings, _order(sheet, name, main)
    team = sheet.keys.index(TEAM) if TEAM in sheet.keys else None
    rows = [
        mark_safe(
            _name_cell(row[order[0]], None if team is None else row[team])
            + "".join(_cell(row[at], textual=textual[at], best=(place, at) in best) for at in order[1:])
        )
        for place, row in enumerate(sheet.rows)
    ]
    weak = any(isinstance(cell, ValueCell) and cell.metric_value.weak for row in sheet.rows for cell in row)
    return {
        "sheet": sheet,
        "weak": weak,
        "headings": [(headings[at], textual[at] or at == order[0]) for at in order],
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
