"""A metric by slice or by fold, with its intervals."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from evaluation.scoring.result import Fold, Result, Series, Slice
from evaluation.scoring.task import Metric
from leaderboard.plots.plot import Plot, Trace, by_column, shown, union

if TYPE_CHECKING:
    from leaderboard.plots.canvas import Canvas

MOST_SLICES = 16
INTERVALS = "Whiskers, where drawn, are 95% intervals."


def words(by: str) -> str:
    return by.replace("_", " ")


def slices_of(result: Result, by: str) -> list[Slice]:
    return [part for part in result.slices if part.by == by]


def figure_table(metric: Metric, parts: Iterable[tuple[Mapping[str, Any], Slice | Fold]]) -> Series:
    """A row for each part that has the figure, after the columns that name it."""
    rows = []
    for names, part in parts:
        figure = part.metrics.get(metric.key)
        if figure and figure.value is not None:
            low, high = figure.ci or (None, None)
            rows.append(
                {**names, "trials": part.trials, metric.key: figure.value, "ci_low": low, "ci_high": high}
            )
    return by_column(rows)


def slice_table(metric: Metric, by: str, result: Result) -> Series:
    parts = slices_of(result, by)
    largest = {part.value for part in sorted(parts, key=lambda part: -part.trials)[:MOST_SLICES]}
    return figure_table(metric, (({"slice": part.value}, part) for part in parts if part.value in largest))


def _placed(
    metric: Metric, traces: Sequence[Trace], column: str, labels: list[Any], spread: float
) -> Iterable[tuple[Trace, Any, Any, Any]]:
    """Each trace's places on the categorical axis, side by side within `spread`; its values; its whiskers."""
    for order, trace in enumerate(traces):
        offset = spread * ((order + 0.5) / len(traces) - 0.5)
        places = np.array([labels.index(label) for label in trace.data[column]]) + offset
        value, low, high = (shown(metric, trace.data[name]) for name in (metric.key, "ci_low", "ci_high"))
        yield trace, places, value, np.abs([value - low, high - value])


def draw_rows(metric: Metric, title: str, canvas: "Canvas", traces: Sequence[Trace]) -> None:
    labels = union(traces, "slice")
    for trace, places, values, whiskers in _placed(
        metric, traces, "slice", labels, min(0.16 * len(traces), 0.8)
    ):
        style = canvas.theme.point(trace.place) | {"linestyle": "none", "elinewidth": 1}
        canvas.key(canvas.axes.errorbar(values, places, xerr=whiskers, **style).lines[0], trace.name)
    for place in range(1, len(labels)):
        canvas.axes.axhline(place - 0.5, color=canvas.theme.grid, linewidth=0.5, zorder=0)
    canvas.measure("x", metric)
    canvas.categories("y", labels, title)


def draw_lines(
    metric: Metric,
    title: str,
    canvas: "Canvas",
    traces: Sequence[Trace],
    *,
    column: str = "slice",
    ordered: Callable[[list[Any]], list[Any]] = list,
) -> None:
    labels = ordered(union(traces, column))
    for trace, places, values, whiskers in _placed(
        metric, traces, column, labels, min(0.06 * len(traces), 0.4)
    ):
        style = canvas.theme.point(trace.place) | canvas.theme.line(trace.place) | {"elinewidth": 0.7}
        canvas.key(canvas.axes.errorbar(places, values, whiskers, **style).lines[0], trace.name)
    canvas.measure("y", metric)
    canvas.categories("x", labels, title)


def draw_bars(metric: Metric, title: str, canvas: "Canvas", traces: Sequence[Trace]) -> None:
    labels, spread = union(traces, "slice"), 0.8 if len(traces) > 1 else 0.6
    for trace, places, values, whiskers in _placed(metric, traces, "slice", labels, spread):
        style = canvas.theme.fill(trace.place) | {"linewidth": 0.5}
        canvas.key(canvas.axes.bar(places, values, spread / len(traces), **style), trace.name)
        canvas.axes.errorbar(places, values, whiskers, fmt="none", ecolor=canvas.theme.ink, elinewidth=0.7)
    canvas.measure("y", metric)
    canvas.categories("x", labels, title)


def by_slice(key: str, metric: Metric, by: str) -> list[Plot]:
    title = f"{metric.title} by {words(by)}"
    caption = f"{title}, for up to {MOST_SLICES} of the largest slices. {INTERVALS}"
    draw = partial(draw_rows, metric, words(by).capitalize())
    return [Plot(key, title, caption, partial(slice_table, metric, by), draw)]


def along_slice(key: str, metric: Metric, by: str, *, unit: str = "") -> list[Plot]:
    """For slices whose values lie on a scale."""
    title = f"{metric.title} against {words(by)}"
    draw = partial(draw_lines, metric, words(by).capitalize() + unit)
    return [Plot(key, title, f"{title}. {INTERVALS}", partial(slice_table, metric, by), draw)]


def by_fold(metric: Metric) -> Plot:
    def table(result: Result) -> Series | None:
        parts = (({"fold": fold.fold}, fold) for fold in result.folds)
        return figure_table(metric, parts) if 1 < len(result.folds) <= 25 else None

    title = f"{metric.title} by fold"
    caption = f"{metric.title} on each fold's own trials."
    return Plot("folds", title, caption, table, partial(draw_lines, metric, "Fold", column="fold"))
