"""Method by impairment, with the mean and the worst."""

from statistics import fmean

from facebench.exports.sheet import Cell, Sheet, ValueCell
from facebench.scoring.result import MetricValue
from leaderboard.boards.matrix import Matrix, Method

IMPAIRMENTS = {"j2": "JPEG 2000", "jp": "JPEG", "wn": "Noise", "gb": "Blur", "co": "Contrast"}


def by_slice(matrix: Matrix) -> Sheet:
    rows: dict[Method, list[ValueCell | None]] = {}
    if column := matrix.columns.get("view2-al"):
        primary = column.disclosure.primary
        slices = [column.slice_values(f"impairment={code}") for code in IMPAIRMENTS]
        for method in filter(column.results.__contains__, matrix.methods):
            values = (each.get(method, {}).get(primary.key) for each in slices)
            rows[method] = [ValueCell(primary, value) if value else None for value in values]
    return _sheet(rows)


def _sheet(value_cells: dict[Method, list[ValueCell | None]]) -> Sheet:
    rows: list[list[Cell]] = [
        [*method, *cells, *_summary(cells)] for method, cells in value_cells.items() if any(cells)
    ]
    headings = ["Method", "Team", *IMPAIRMENTS.values(), "Mean", "Worst"]
    metric = next((f"{cell.metric.title}. " for cells in value_cells.values() for cell in cells if cell), "")
    footnote = (
        f"{metric}Slices of the View 2 list of all impairments, at that list's thresholds. "
        "The mean and the worst need all five."
    )
    return Sheet("Methods by impairment, at one threshold", headings, rows, footnote)


def _summary(cells: list[ValueCell | None]) -> list[Cell]:
    values = [cell.metric_value.value for cell in cells if cell and cell.metric_value.value is not None]
    first = cells[0]
    if not first or len(values) < len(cells):
        return [None, None]
    worst = min(values) if first.metric.higher_is_better else max(values)
    return [ValueCell(first.metric, MetricValue(value), first.decimals) for value in (fmean(values), worst)]
