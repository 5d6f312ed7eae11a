"""Method by impairment, with the mean and the worst."""

from statistics import fmean

from evaluation.scoring.result import Figure
from leaderboard.exports.table import Cell, Measure, Sheet
from leaderboard.matrix import Matrix, Method

IMPAIRMENTS = {"j2": "JPEG 2000", "jp": "JPEG", "wn": "Noise", "gb": "Blur", "co": "Contrast"}


def by_list(matrix: Matrix) -> Sheet:
    columns = [matrix.columns.get(f"view2-{code}") for code in IMPAIRMENTS]
    rows = {
        method: [column.measure(method) if column else None for column in columns]
        for method in matrix.methods
    }
    return _sheet(
        "Methods by impairment", rows, "Each impairment's own View 2 list, with its own thresholds."
    )


def by_slice(matrix: Matrix) -> Sheet:
    rows: dict[Method, list[Measure | None]] = {}
    if column := matrix.columns.get("view2-al"):
        primary = column.disclosure.primary
        for method, result in column.detailed().items():
            found = {
                part.value: part.metrics.get(primary.key) for part in result.slices if part.by == "impairment"
            }
            rows[method] = [
                Measure(primary, figure) if figure else None for figure in map(found.get, IMPAIRMENTS)
            ]
    footnote = "Slices of the View 2 list of all impairments, at that list's thresholds."
    return _sheet("Methods by impairment, at one threshold", rows, footnote)


def _sheet(title: str, measures: dict[Method, list[Measure | None]], footnote: str) -> Sheet:
    rows: list[list[Cell]] = [
        [*method, *cells, *_summary(cells)] for method, cells in measures.items() if any(cells)
    ]
    headings = ["Method", "Team", *IMPAIRMENTS.values(), "Mean", "Worst"]
    metric = next((f"{cell.metric.title}. " for cells in measures.values() for cell in cells if cell), "")
    return Sheet(title, headings, rows, f"{metric}{footnote} The mean and the worst need all five.")


def _summary(cells: list[Measure | None]) -> list[Cell]:
    values = [cell.figure.value for cell in cells if cell and cell.figure.value is not None]
    first = cells[0]
    if not first or len(values) < len(cells):
        return [None, None]
    worst = min(values) if first.metric.higher_is_better else max(values)
    return [Measure(first.metric, Figure(value), first.decimals) for value in (fmean(values), worst)]
