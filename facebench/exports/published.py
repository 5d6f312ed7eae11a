"""The rows that papers print, for a table of results."""

from collections.abc import Iterable, Sequence

from facebench.datasets.spec import Reported
from facebench.exports.sheet import Cell, Published, value_cells
from facebench.scoring.metric import Metric
from facebench.scoring.result import MetricValue


def published_rows(reported: Iterable[Reported], metrics: Sequence[Metric]) -> list[list[Cell]]:
    """A name and one cell per metric, for each row that has any of them."""
    return [
        [
            Published(row.name, row.citation, row.note),
            *value_cells(
                metrics, {key: MetricValue(value) for key, value in row.metrics.items()}, bold_group=None
            ),
        ]
        for row in reported
        if any(metric.key in row.metrics for metric in metrics)
    ]
