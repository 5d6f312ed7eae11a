"""The tables of differences between groups: for a report card or a terminal, and for a paper."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from facebench.exports.parts import slice_cell
from facebench.exports.sheet import Cell, Sheet, ValueCell, mark, value_cells
from facebench.plots.contents import slices_of, words
from facebench.plots.groups import main_far
from facebench.plots.plot import Entry
from facebench.scoring.differentials import DIFFERENTIALS, FAR_NAMES, SLICE_METRICS
from facebench.scoring.display import heading
from facebench.scoring.metric import Metric
from facebench.scoring.registry import TASKS
from facebench.scoring.result import MetricValues, Result

SHARED = "For FMR and FNMR every group is judged at one threshold, the one that gives all pairs that FAR."
BIASED = (
    "Equal groups differ by chance too. A difference is shown only by an interval that excludes a ratio of 1 "
    "or a gap of 0."
)
# A paper's table has room for so many groups. With more it gives the differentials alone.
PRINTED_GROUPS = 8


def _valued(metrics: Iterable[Metric], parts: Iterable[MetricValues]) -> list[Metric]:
    keys = {key for part in parts for key, each in part.items() if each.value is not None}
    return [metric for metric in metrics if metric.key in keys]


def sheets(result: Result, by: str, *, terminal: bool = False) -> list[Sheet]:
    """The groups' errors and their differences. A terminal gets one FAR, and intervals in own columns."""
    if not result.differentials_by(by):
        return []
    hidden = {far for far in FAR_NAMES if far != main_far(result)} if terminal else set()
    found = [sheet for sheet in (_errors(result, by, hidden), _differences(result, by, hidden)) if sheet]
    return list(map(_with_interval_columns, found)) if terminal else found


def _shown(metrics: Mapping[str, Metric], hidden: set[str]) -> list[Metric]:
    return [metric for key, metric in metrics.items() if key.rpartition("_")[2] not in hidden]


def _errors(result: Result, by: str, hidden: set[str]) -> Sheet | None:
    """The metrics that only slices have, with those at the main FAR first."""
    parts, kind, far = slices_of(result, by), words(by), main_far(result)
    held = _valued(_shown(SLICE_METRICS, hidden), (part.metrics for part in parts))
    held.sort(key=lambda metric: not metric.key.endswith(f"_{far}"))
    rows = [[slice_cell(result, part), *value_cells(held, part.metrics)] for part in parts]
    footnote = SHARED if far else " ".join(metric.convention for metric in held)
    return Sheet(f"Errors by {kind}", [kind.capitalize(), *held], rows, footnote) if held else None


def _differences(result: Result, by: str, hidden: set[str]) -> Sheet | None:
    values = result.differentials_by(by)
    metrics = [metric for metric in _shown(DIFFERENTIALS, hidden) if metric.key in values]
    if not _valued(metrics, [values]):
        return None
    rows: list[list[Cell]] = [[metric, *value_cells([metric], values, bold_group=None)] for metric in metrics]
    reasons = dict.fromkeys(reason for metric in metrics if (reason := values[metric.key].reason))
    title = f"Differences by {words(by)}"
    return Sheet(title, [f"Across {words(by)}", "Value"], rows, " ".join([BIASED, *reasons]))


def _with_interval_columns(sheet: Sheet) -> Sheet:
    columns: list[str | Metric] = []
    rows: list[list[Cell]] = [[] for _ in sheet.rows]
    for place, column in enumerate(sheet.columns):
        cells = sheet.value_cells_in(place)
        columns += [column, "95% interval"] if cells else [column]
        for number, row in enumerate(rows):
            row.append(sheet.rows[number][place])
            if cells:
                row.append(_interval(cells.get(number)))
    return replace(sheet, columns=columns, rows=rows)


def _interval(cell: ValueCell | None) -> str:
    return f"{cell.interval} {'weak' if mark(cell.metric_value) else ''}".strip() if cell else ""


def paper_sheets(entries: Sequence[Entry], by: str) -> Iterator[tuple[str, Sheet]]:
    """Methods in rows and groups in columns: a named table for each metric that has differentials."""
    entries = [entry for entry in entries if entry.result.differentials_by(by)]
    if not entries:
        return
    first = entries[0].result
    known, far = {metric.key: metric for metric in TASKS[first.task].metrics} | SLICE_METRICS, main_far(first)
    slices = [
        {first.slice_name(by, part.value): part.metrics for part in slices_of(entry.result, by)}
        for entry in entries
    ]
    summaries = [entry.result.differentials_by(by) for entry in entries]
    groups = list(dict.fromkeys(name for each in slices for name in each))
    groups = groups if len(groups) <= PRINTED_GROUPS else []
    for name, (key, *beside) in {
        "accuracy": ("accuracy", "accuracy_mean", "accuracy_deviation", "ser"),
        "fmr": (f"fmr_at_far_{far}", f"fmr_ratio_at_far_{far}"),
        "fnmr": (f"fnmr_at_far_{far}", f"fnmr_ratio_at_far_{far}", f"garbe_at_far_{far}"),
        "mae": ("mae", "mae_gap"),
        "error": ("mean_error", "mean_error_gap"),
    }.items():
        if beside[0] not in summaries[0]:
            continue
        metric, metrics = known[key], _valued((DIFFERENTIALS[each] for each in beside), summaries)
        rows: list[list[Cell]] = []
        for entry, parts, summary in zip(entries, slices, summaries, strict=True):
            bold = "" if entry.result.complete else None
            cells = (value_cells([metric], parts.get(group, {}), bold_group=bold)[0] for group in groups)
            rows.append([entry.name, *cells, *value_cells(metrics, summary, bold_group=bold)])
        explained = [metric, *metrics] if key in SLICE_METRICS else metrics
        footnote = " ".join([*(each.convention for each in explained), BIASED])
        yield name, Sheet(f"{heading(metric)} by {words(by)}", ["Method", *groups, *metrics], rows, footnote)
