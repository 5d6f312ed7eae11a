"""A board's best result over time."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from facebench.plots.canvas import AXES_WIDTH, Canvas
from facebench.plots.labels import fitted
from facebench.plots.style import SMALL, shown
from facebench.scoring.metric import Metric

# For ticks that are years, months, days, hours, minutes or seconds apart.
TICKS = ["%Y", "%b", "%d %b", "%H:%M", "%H:%M", "%H:%M:%S"]
FIRST_TICKS = ["%Y", "%Y", "%d %b", "%d %b", "%H:%M", "%H:%M:%S"]
CORNER = ["", "%Y", "%Y", "%d %b %Y", "%d %b %Y", "%d %b %Y"]


def draw_progress(canvas: Canvas, records: Sequence[tuple[datetime, str, float]], metric: Metric) -> None:
    axes = canvas.axes
    # matplotlib takes dates, though its type hints do not say so.
    times: Any = [time for time, _, _ in records]
    values = shown(metric, [value for _, _, value in records])
    margin = (times[-1] - times[0]) / 12 or timedelta(days=2)
    margin = max(margin, timedelta(minutes=2))
    start, end = times[0] - margin, times[-1] + margin
    axes.step([*times, end], [*values, values[-1]], where="post", **canvas.theme.line(0))
    axes.plot(times, values, linestyle="none", **canvas.theme.point(0))
    axes.margins(y=0.12)
    canvas.measure("y", metric, slack=0.08)
    axes.set(xlim=(start, end), xlabel="Submitted (UTC)")
    dates = AutoDateLocator(UTC, minticks=2, maxticks=6)  # type: ignore[no-untyped-call]
    labels = ConciseDateFormatter(dates, UTC, TICKS, CORNER, FIRST_TICKS)  # type: ignore[no-untyped-call]
    axes.xaxis.set(major_locator=dates, major_formatter=labels)

    low, high = axes.get_ylim()
    last_named = None
    for (time, name, _), value in zip(reversed(records), values[::-1], strict=True):
        if last_named is not None and abs(value - last_named) < (high - low) / 14:
            continue
        last_named = value
        # The line never passes on the better side of a record's past, nor on the worse side of its future.
        late = time - start > end - time
        above = late == metric.higher_is_better
        axes.annotate(
            fitted(name, AXES_WIDTH / 2),
            (time, value),
            (-3 if late else 3, 3 if above else -4),
            textcoords="offset points",
            ha="right" if late else "left",
            va="bottom" if above else "top",
            fontsize=SMALL,
        )
