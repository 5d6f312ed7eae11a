from typing import Any

from django import template

from facebench.exports.sheet import Cell, Sheet, ValueCell, printed
from facebench.scoring.metric import Metric
from facebench.scoring.result import MetricValue, MetricValues

register = template.Library()


@register.filter
def of(metric_values: MetricValues, metric: Metric) -> MetricValue | None:
    return metric_values.get(metric.key)


def _words_class(cell: Cell) -> str:
    """Only long text may wrap."""
    return "name" if len(printed(cell)) > 20 else ""


@register.inclusion_tag("leaderboard/sheet.html")
def table(sheet: Sheet) -> dict[str, Any]:
    textual, best = sheet.textual, sheet.best
    rows = [
        [
            {
                "class": _words_class(cell)
                if textual[column]
                else "num strong"
                if (place, column) in best
                else "num",
                "value_cell": cell if isinstance(cell, ValueCell) else None,
                "text": printed(cell),
            }
            for column, cell in enumerate(row)
        ]
        for place, row in enumerate(sheet.rows)
    ]
    weak = any(isinstance(cell, ValueCell) and cell.metric_value.weak for row in sheet.rows for cell in row)
    return {"sheet": sheet, "weak": weak, "headings": zip(sheet.headings, textual, strict=True), "rows": rows}


@register.filter
def format_name(key: str) -> str:
    return {"md": "Markdown", "tex": "LaTeX"}.get(key, key.upper())
