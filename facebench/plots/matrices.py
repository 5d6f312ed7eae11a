"""What was predicted against what is true, as shaded cells."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from facebench.plots.histograms import edges
from facebench.plots.plot import Plot, Trace, series, union

if TYPE_CHECKING:
    from facebench.plots.canvas import Canvas

MOST_CLASSES_WITH_COUNTS = 12


def _bins(lows: list[float], highs: list[float]) -> tuple[Any, Any]:
    """The edges of cells that are listed only where they hold a trial, and each listed cell's place."""
    bounds = np.union1d(lows, highs)
    places = np.minimum(bounds.searchsorted(lows), max(len(bounds) - 2, 0))
    return edges(list(bounds[:-1] if len(bounds) > 1 else bounds), list(bounds)), places


def _draw_ratings(canvas: "Canvas", traces: Sequence[Trace]) -> None:
    data, axes = traces[0].data, canvas.axes
    across, columns = _bins(data["true_low"], data["true_high"])
    up, rows = _bins(data["predicted_low"], data["predicted_high"])
    counts = np.zeros((len(up) - 1, len(across) - 1))
    np.add.at(counts, (rows, columns), data["trials"])
    canvas.shade(across, up, np.where(counts > 0, counts, np.nan), "Trials", vmin=0)
    ends = min(across[0], up[0]), max(across[-1], up[-1])
    axes.plot(ends, ends, linewidth=1, **canvas.theme.line(1))
    axes.locator_params(nbins=5)
    axes.set(xlim=ends, ylim=ends, xlabel="True rating", ylabel="Predicted rating")


def _draw_confusion(canvas: "Canvas", traces: Sequence[Trace]) -> None:
    classes = union(traces, "true")
    counts = np.reshape(traces[0].data["trials"], (len(classes), len(classes)))
    shares = 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    texts = {(row, column): f"{count:,}" for (row, column), count in np.ndenumerate(counts)}
    legible = len(classes) <= MOST_CLASSES_WITH_COUNTS
    canvas.matrix(shares, texts if legible else {}, "Share of the row (%)", vmin=0, vmax=100)
    canvas.categories("x", classes, "Predicted class")
    canvas.categories("y", classes, "True class")


RATINGS = Plot(
    "ratings",
    "Predicted against true rating",
    "Trials in each cell of true and predicted rating. Perfect predictions lie on the diagonal.",
    series("ratings"),
    _draw_ratings,
    overlay=False,
)
CONFUSION = Plot(
    "confusion",
    "Confusion matrix",
    "Trials by true and predicted class, shaded by their share of the row. "
    "Where there are very many classes, only the largest are shown.",
    series("confusion"),
    _draw_confusion,
    overlay=False,
)
