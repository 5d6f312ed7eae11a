"""A metric by slice or by fold, with its intervals."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from facebench.plots.contents import slices_of, words
from facebench.plots.plot import Plot, Trace, by_column, union
from facebench.plots.style import shown
from facebench.scoring.display import value_shown
from facebench.scoring.metric import Metric
from facebench.scoring.result import Fold, Result, Series, Slice

if TYPE_CHECKING:
    from facebench.plots.canvas import Canvas

MOST_SLICES = 16
MOST_FOLDS = 25
ROOM_FOR_POINTS = 36
INTERVALS = "Whiskers are 95% intervals."


def metric_table(metric: Metric, parts: Iterable[tuple[Mapping[str, Any], Slice | Fold]]) -> Series:
    """A row for each part that has the value, after the columns that name it."""
    rows = []
    for names, part in parts:
        metric_value = value_shown(metric, part.metrics)
        if metric_value and metric_value.value is not None:
            low, high = metric_value.ci or (None, None)
            rows.append(
                {
                    **names,
                    "trials": part.trials,
                    metric.key: metric_value.value,
                    "ci_low": low,
                    "ci_high": high,
                }
            )
    return by_column(rows)


def slice_table(metric: Metric, by: str, result: Result) -> Series:
    parts = slices_of(result, by)
    largest = {part.value for part in sorted(parts, key=lambda part: -part.trials)[:MOST_SLICES]}
    names = result.slice_names.get(by)
    return metric_table(
        metric,
        (
            ({"slice": part.value} | ({"name": names[part.value]} if names else {}), part)
            for part in parts
            if part.value in largest
        ),
    )


def _placed(
    metric: Metric, traces: Sequence[Trace], column: str, labels: list[Any], spread: float
) -> Iterable[tuple[Trace, Any, Any, Any]]:
    """Each trace's places on the categorical axis, side by side within `spread`; its values; its whiskers."""
    for order, trace in enumerate(traces):
        offset = spread * ((order + 0.5) / len(traces) - 0.5)
        places = np.array([labels.index(label) for label in trace.data[column]]) + offset
        value, low, high = (shown(metric, trace.data[name]) for name in (metric.key, "ci_low", "ci_high"))
        yield trace, places, value, np.abs([value - low, high - value])


def _draw_rows(metric: Metric, title: str, canvas: "Canvas", traces: Sequence[Trace]) -> None:
    column = "name" if all("name" in trace.data for trace in traces) else "slice"
    labels = union(traces, column)
    spread = min(0.03 * len(labels) * len(traces), 0.8)
    for trace, places, values, whiskers in _placed(metric, traces, column, labels, spread):
        style = canvas.theme.point(trace.place)
        drawn = canvas.axes.errorbar(values, places, xerr=whiskers, ls="none", elinewidth=1, **style)
        canvas.key(drawn.lines[0], trace.name)
    canvas.grow(4 * (len(labels) * len(traces) - ROOM_FOR_POINTS))
    for place in range(0, len(labels), 2):
        canvas.axes.axhspan(place - 0.5, place + 0.5, facecolor=canvas.theme.grid, alpha=0.3, zorder=0)
    canvas.measure("x", metric)
    canvas.categories("y", labels, title)


def draw_lines(
    metric: Metric,
    title: str,
    canvas: "Canvas",
    traces: Sequence[Trace],
    *,
    column: str = "slice",
    unjoined: str | None = None,
) -> None:
    """Slices keep their order, and numbers are sorted. The trace named `unjoined` gets points alone."""
    labels = union(traces, column) if column == "slice" else sorted(union(traces, column))
    spread = min(0.06 * len(traces), 0.4)
    for trace, places, values, whiskers in _placed(metric, traces, column, labels, spread):
        style = canvas.theme.point(trace.place) | canvas.theme.line(trace.place)
        if trace.name == unjoined:
            style["linestyle"] = "none"
        canvas.key(
            canvas.axes.errorbar(places, values, whiskers, elinewidth=0.7, **style).lines[0], trace.name
        )
    canvas.measure("y", metric)
    canvas.categories("x", labels, title)


def _draw_folds(metric: Metric, canvas: "Canvas", traces: Sequence[Trace]) -> None:
    folds = sorted(union(traces, "fold"))
    for trace, places, values, _ in _placed(metric, traces, "fold", folds, min(0.1 * len(traces), 0.6)):
        points = canvas.axes.plot(places, values, linestyle="none", **canvas.theme.point(trace.place))
        mean = canvas.axes.axhline(values.mean(), linewidth=0.9, **canvas.theme.line(trace.place))
        canvas.key((mean, *points), trace.name)
    canvas.measure("y", metric)
    canvas.categories("x", folds, "Fold")


def draw_bars(metric: Metric, title: str, canvas: "Canvas", traces: Sequence[Trace]) -> None:
    labels, spread = union(traces, "slice"), 0.8 if len(traces) > 1 else 0.6
    for trace, places, values, whiskers in _placed(metric, traces, "slice", labels, spread):
        style = canvas.theme.fill(trace.place)
        canvas.key(canvas.axes.bar(places, values, spread / len(traces), linewidth=0.5, **style), trace.name)
        canvas.axes.errorbar(places, values, whiskers, fmt="none", ecolor=canvas.theme.ink, elinewidth=0.7)
    canvas.measure("y", metric)
    canvas.categories("x", labels, title)


def _caption(metric: Metric, by: str) -> str:
    return f"{metric.title} on the trials of each {words(by)}. {INTERVALS}"


def by_slice(key: str, metric: Metric, by: str) -> list[Plot]:
    title = f"{metric.title} by {words(by)}"
    draw = partial(_draw_rows, metric, words(by).capitalize())
    return [Plot(key, title, _caption(metric, by), partial(slice_table, metric, by), draw)]


def along_slice(key: str, metric: Metric, by: str, *, unit: str = "") -> list[Plot]:
    """For slices whose values lie on a scale."""
    title = f"{metric.title} against {words(by)}"
    draw = partial(draw_lines, metric, words(by).capitalize() + unit)
    return [Plot(key, title, _caption(metric, by), partial(slice_table, metric, by), draw)]


def by_fold(metric: Metric) -> Plot:
    def table(result: Result) -> Series | None:
        parts = (({"fold": fold.fold}, fold) for fold in result.folds)
        return metric_table(metric, parts) if 1 < len(result.folds) <= MOST_FOLDS else None

    title = f"{metric.title} by fold"
    caption = f"{metric.title} on each fold's own trials. A line marks the plain mean of the folds."
    return Plot("folds", title, caption, table, partial(_draw_folds, metric))
