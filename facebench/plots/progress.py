"""A board's best result over time."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from facebench.plots.canvas import AXES_WIDTH, Canvas
from facebench.plots.labels import fitted
from facebench.plots.style import SMALL, shown
from facebench.scoring.metric import Metric

# The latest records have a marker of their own in the legend.
NAMED = 6
# For ticks that are years, months, days, hours, minutes or seconds apart.
TICKS = ["%Y", "%b", "%d %b", "%H:%M", "%H:%M", "%H:%M:%S"]
FIRST_TICKS = ["%Y", "%Y", "%d %b", "%d %b", "%H:%M", "%H:%M:%S"]
CORNER = ["", "%Y", "%Y", "%d %b %Y", "%d %b %Y", "%d %b %Y"]


def draw_progress(
    canvas: Canvas,
    records: Sequence[tuple[datetime, str, float]],
    metric: Metric,
    among: str = "",
    baselines: Sequence[tuple[str, float]] = (),
) -> None:
    axes = canvas.axes
    # matplotlib takes dates, though its type hints do not say so.
    times: Any = [time for time, _, _ in records]
    values = shown(metric, [value for _, _, value in records])
    margin = (times[-1] - times[0]) / 12 or timedelta(days=2)
    margin = max(margin, timedelta(minutes=2))
    start, end = times[0] - margin, times[-1] + margin
    axes.step([*times, end], [*values, values[-1]], where="post", color=canvas.theme.muted, linewidth=1)
    axes.plot(times[:-NAMED], values[:-NAMED], ".", color=canvas.theme.muted)
    # Records come in bursts, where a name beside one point would stand over another.
    for place, (time, name, _) in enumerate(reversed(records[-NAMED:])):
        at: Any = time, values[-1 - place]
        (point,) = axes.plot(*at, linestyle="none", zorder=3 - place / 10, **canvas.theme.point(place))
        canvas.key(point, name)
    span: Any = [start, end]
    for place, (name, value) in enumerate(baselines):
        (line,) = axes.plot(span, shown(metric, [value, value]), **canvas.theme.reported(place))
        canvas.key(line, name)
    if among:
        axes.set_title(fitted(among[0].upper() + among[1:], AXES_WIDTH), fontsize=SMALL)
    axes.margins(y=0.12)
    canvas.measure("y", metric, slack=0.08)
    axes.set(xlim=(start, end), xlabel="Submitted (UTC)")
    dates = AutoDateLocator(UTC, minticks=2, maxticks=6)  # type: ignore[no-untyped-call]
    labels = ConciseDateFormatter(dates, UTC, TICKS, CORNER, FIRST_TICKS)  # type: ignore[no-untyped-call]
    axes.xaxis.set(major_locator=dates, major_formatter=labels)
