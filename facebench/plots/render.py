"""Plots as files. The same input gives the same bytes."""

import io
import threading
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from types import MappingProxyType
from typing import Any, Literal

import matplotlib.style

from facebench.plots.canvas import Canvas
from facebench.plots.plot import Entry, Plot, Trace
from facebench.plots.progress import draw_progress
from facebench.plots.style import DARK, LIGHT
from facebench.scoring.metric import Metric
from facebench.scoring.result import Series
from facebench.tables.spreadsheet import csv_text

Format = Literal["svg", "png", "pdf", "csv"]
UNDATED: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
# matplotlib's settings and fonts belong to the whole process.
_DRAWING = threading.Lock()


def render(
    plot: Plot,
    entries: Sequence[Entry],
    *,
    format: Format,
    dark: bool = False,
    reported: Mapping[str, Series] = MappingProxyType({}),
    stamp: str = "",
) -> bytes:
    """Entries to which the plot does not apply are left out; it must apply to one, or to `reported`."""
    traces = [
        Trace(place, entry.name if entry.result.complete else f"{entry.name} (some folds)", data)
        for place, entry in enumerate(entries)
        if (data := plot.data(entry.result))
    ]
    published = [(f"{name} (reported)", curve) for name, curve in reported.items() if plot.takes_reported]
    if not (traces or published) or (len(traces) > 1 and not plot.overlay):
        raise ValueError(f"The plot {plot.key} cannot draw {len(traces)} entries.")
    if format != "csv":
        return drawn(lambda canvas: plot.draw(canvas, traces), format, dark, stamp, published)
    tables = [(trace.name, trace.data) for trace in traces] + published
    columns = list(tables[0][1])
    rows = (
        [name, *row] for name, data in tables for row in zip(*(data[key] for key in columns), strict=True)
    )
    return csv_text([["method", *columns], *rows]).encode()


def render_progress(
    points: Sequence[tuple[datetime, str, float]],
    metric: Metric,
    *,
    format: Format,
    dark: bool = False,
    stamp: str = "",
    among: str = "",
    baselines: Sequence[tuple[str, float]] = (),
) -> bytes:
    """The time, name and value of each entry that set a record; at least one. `among` names their slice."""
    records = sorted(points, key=lambda point: point[0])
    if format != "csv":
        return drawn(
            lambda canvas: draw_progress(canvas, records, metric, among, baselines), format, dark, stamp
        )
    rows = [[time.isoformat(), name, value] for time, name, value in records]
    rows += [["", name, value] for name, value in baselines]
    return csv_text([["time", "method", metric.key], *rows]).encode()


def drawn(
    draw: Callable[[Canvas], None],
    format: str,
    dark: bool,
    stamp: str,
    reported: Sequence[tuple[str, Series]] = (),
) -> bytes:
    theme, file = DARK if dark else LIGHT, io.BytesIO()
    with _DRAWING, matplotlib.style.context(theme.settings, after_reset=True):
        canvas = Canvas(theme, reported)
        draw(canvas)
        canvas.finish(stamp)
        canvas.figure.savefig(file, format=format, metadata=UNDATED.get(format), transparent=format == "svg")
    return file.getvalue()
