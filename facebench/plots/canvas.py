"""One figure in the making, with the parts that several plots share."""

import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from matplotlib.axis import Axis
from matplotlib.collections import QuadMesh
from matplotlib.colors import LinearSegmentedColormap, to_rgb
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, MaxNLocator, NullLocator

from facebench.plots.labels import fitted, width
from facebench.plots.style import LIGHT, SIZE, SMALL, Theme, shown
from facebench.scoring.display import heading
from facebench.scoring.metric import Metric
from facebench.scoring.result import Series

Side = Literal["x", "y"]
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
# In points: the width of the figure and of its axes, and what a legend's entry takes beside its words.
FIGURE_WIDTH = SIZE[0] * 72 - 8
AXES_WIDTH = 240
HANDLE_WIDTH = 4.6 * SMALL
LEGEND_ROWS = 3
STEPS = [1, 2, 5, 10]


class Canvas:
    def __init__(self, theme: Theme, reported: Sequence[tuple[str, Series]] = ()) -> None:
        self.theme = theme
        self.reported = reported
        self.figure = Figure(figsize=SIZE, layout="constrained")
        self.axes = self.figure.add_subplot()
        self._keys: list[tuple[Any, str]] = []

    def key(self, handle: Any, label: str) -> None:
        """Adds to the legend. A label set on the artist would be dropped if it began with an underscore."""
        self._keys.append((handle, label))

    def axis(self, side: Side) -> Axis:
        return self.axes.xaxis if side == "x" else self.axes.yaxis

    def name(self, side: Side, title: str) -> None:
        self.axis(side).set_label_text(fitted(title, 160))

    def categories(self, side: Side, labels: Sequence[object], title: str) -> None:
        """At 0, 1, 2 and so on, from the left or from the top."""
        axis, texts = self.axis(side), [fitted(str(label), 100 if side == "y" else 60) for label in labels]
        slanted = side == "x" and max(map(width, texts)) + 3 > AXES_WIDTH / len(texts)
        slant: dict[str, Any] = {"rotation": 90} if slanted else {}
        axis.set_ticks(range(len(texts)), texts, fontsize=SMALL if len(texts) <= 16 else 5.5, **slant)
        axis.grid(False)
        ends = (-0.5, len(texts) - 0.5)
        self.axes.set(**{f"{side}lim": ends if side == "x" else ends[::-1]})
        self.name(side, title)

    def measure(self, side: Side, metric: Metric, *, slack: float = 0.02) -> None:
        """Call it after drawing. The axis passes the metric's range by at most `slack` of its length."""
        self.axes.autoscale_view()
        low, high = self.axis(side).get_view_interval()
        least, most = shown(metric, [metric.low, metric.high]) + np.array([-1, 1]) * (high - low) * slack
        self.axes.set(**{f"{side}lim": (np.fmax(low, least), np.fmin(high, most))})
        self.axis(side).set_major_locator(MaxNLocator(7, steps=STEPS))
        self.name(side, heading(metric))

    def decades(self, side: Side, lowest: float, title: str) -> None:
        """A logarithmic axis up to 1, with labels in plain text, which is far quicker than mathtext."""
        self.axes.set(**{f"{side}scale": "log"})
        powers = range(math.floor(math.log10(lowest)), 1)
        labels = ["10" + str(power).translate(SUPERSCRIPTS) if power else "1" for power in powers]
        axis = self.axis(side)
        axis.set_ticks([10.0**power for power in powers], labels)
        between = [step * 10.0**power for power in powers[:-1] for step in range(2, 10)]
        axis.set_minor_locator(FixedLocator(between) if len(powers) <= 5 else NullLocator())
        axis.set_minor_formatter("")
        self.axes.set(**{f"{side}lim": (lowest, 1)})
        self.name(side, title)

    def shade(self, across: Any, down: Any, values: Any, title: str, **limits: Any) -> QuadMesh:
        """Cells between the edges, blank where the value is NaN."""
        # With 50 shades or more, matplotlib would turn the colour bar into pixels.
        ramp = LinearSegmentedColormap.from_list("ramp", self.theme.ramp, 40)
        self.axes.grid(False)
        mesh = self.axes.pcolormesh(
            across, down, values, cmap=ramp, linewidth=0.2, edgecolor="face", **limits
        )
        bar = self.figure.colorbar(
            mesh, label=title, aspect=28, pad=0.03, ticks=MaxNLocator(5, steps=STEPS, integer=True)
        )
        bar.ax.spines[:].set_visible(False)
        bar.ax.collections[-1].set_edgecolor("face")
        return mesh

    def matrix(self, values: Any, texts: dict[tuple[int, int], str], title: str, **limits: Any) -> None:
        """Shaded cells on categorical axes, with a text by row and column."""
        down, across = (np.arange(size + 1) - 0.5 for size in values.shape)
        mesh = self.shade(across, down, values, title, **limits)
        self.axes.spines[:].set_visible(False)
        self.axes.tick_params(length=0)
        size = min(SMALL, 1.3 * AXES_WIDTH / len(across) / max(map(len, texts.values()), default=1))
        for (row, column), text in texts.items():
            colour = mesh.to_rgba(values[row, column])
            light = np.dot(to_rgb(tuple(colour)), (0.3, 0.59, 0.11)) > 0.5
            ink = LIGHT.ink if light else LIGHT.paper
            self.axes.text(column, row, text, ha="center", va="center", fontsize=size, color=ink)

    def grow(self, points: float) -> None:
        self.figure.set_figheight(self.figure.get_figheight() + max(points, 0) / 72)

    def finish(self, stamp: str) -> None:
        if stamp:
            corner = fitted(stamp, FIGURE_WIDTH)
            self.figure.supxlabel(corner, x=0.99, ha="right", fontsize=6.5, color=self.theme.muted)
        if not self._keys:
            return
        handles, names = zip(*self._keys, strict=True)
        room = FIGURE_WIDTH / (1 if len(names) <= 4 else 2) - HANDLE_WIDTH
        labels = [fitted(name, room) for name in names]
        widths = np.array([width(label) + HANDLE_WIDTH for label in labels])
        for rows in range(1, len(labels) + 1):
            columns = np.array_split(widths, math.ceil(len(labels) / rows))
            if sum(map(max, columns)) <= FIGURE_WIDTH:
                break
        self.figure.legend(handles, labels, loc="outside upper center", ncols=len(columns))
        self.grow((rows - LEGEND_ROWS) * 1.4 * SMALL)
