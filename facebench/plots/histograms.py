"""How scores, errors and ratings are distributed."""

from collections.abc import Sequence
from statistics import median
from typing import TYPE_CHECKING, Any

import numpy as np

from facebench.plots.plot import Plot, Trace, series
from facebench.scoring.distances import as_given
from facebench.scoring.result import Result, Series

if TYPE_CHECKING:
    from facebench.plots.canvas import Canvas


def edges(lows: Sequence[float], highs: Sequence[float]) -> Any:
    """Of adjoining bins. The single bin of a constant gets some width."""
    bounds = np.array([*lows, highs[-1]], float)
    if bounds[0] < bounds[-1]:
        return bounds
    return bounds + np.linspace(-1, 1, len(bounds)) * max(abs(bounds[0]), 1) / 50


def _draw_steps(canvas: "Canvas", heights: Any, bounds: Any, place: int) -> Any:
    line = canvas.axes.stairs(heights, bounds, linewidth=1.2, **canvas.theme.line(place))
    line.set(fill=True, facecolor=(canvas.theme.colour(place), 0.25))
    return line


def _scores(result: Result) -> Series | None:
    scores = result.series.get("scores")
    if not scores or not any(scores["genuine"] + scores["impostor"]):
        return None
    table = {name: scores[name] for name in ("low", "high", "genuine", "impostor")}
    if distances := "distance_low" in scores:
        table |= {"low": scores["distance_low"], "high": scores["distance_high"]}
        table = {name: column[::-1] for name, column in table.items()}
    fitted = [each for each in as_given(result.series.get("thresholds", {}), "threshold") if each is not None]
    same = {
        "threshold": median(fitted) if fitted else None,
        "scores_are": "distance" if distances else "similarity",
    }
    return table | {name: [cell] * len(scores["low"]) for name, cell in same.items()}


def _draw_scores(canvas: "Canvas", traces: Sequence[Trace]) -> None:
    data = traces[0].data
    for place, kind in enumerate(("genuine", "impostor")):
        if pairs := sum(data[kind]):
            shares, bounds = 100 * np.array(data[kind]) / pairs, edges(data["low"], data["high"])
            canvas.key(_draw_steps(canvas, shares, bounds, place), f"{kind.title()} ({pairs:,})")
    if (threshold := data["threshold"][0]) is not None:
        canvas.key(
            canvas.axes.axvline(threshold, color=canvas.theme.ink, linewidth=0.8),
            f"Threshold {threshold:.4g}",
        )
    canvas.axes.locator_params("x", nbins=6)
    canvas.axes.set(xlabel=data["scores_are"][0].capitalize(), ylabel="Share of pairs (%)")


def _draw_residuals(canvas: "Canvas", traces: Sequence[Trace]) -> None:
    for trace in traces:
        counts, bounds = np.array(trace.data["trials"]), edges(trace.data["low"], trace.data["high"])
        # Each entry has bins of its own width, so only densities can be compared.
        density = counts / counts.sum() / np.diff(bounds).mean()
        if len(traces) == 1:
            canvas.key(_draw_steps(canvas, density, bounds, trace.place), trace.name)
        else:
            # Several sets of steps would be a tangle.
            middles = [bounds[0], *(bounds[:-1] + bounds[1:]) / 2, bounds[-1]]
            canvas.key(
                canvas.axes.plot(middles, [0, *density, 0], **canvas.theme.line(trace.place))[0], trace.name
            )
    canvas.axes.set_ylim(bottom=0)
    canvas.axes.axvline(0, **canvas.theme.guide)
    canvas.axes.locator_params("x", nbins=7)
    canvas.axes.set(xlabel="Predicted minus true rating", ylabel="Density")


def _draw_shares(canvas: "Canvas", traces: Sequence[Trace]) -> None:
    theme, bins = canvas.theme, traces[0].data["bin"]
    true = 100 * np.array(traces[0].data["true"])
    bars = canvas.axes.bar(
        range(len(bins)), true, 0.8, color=theme.grid, edgecolor=theme.muted, linewidth=0.6
    )
    canvas.key(bars, "True")
    for trace in traces:
        style = theme.line(trace.place) | theme.point(trace.place)
        canvas.key(canvas.axes.plot(100 * np.array(trace.data["predicted"]), **style)[0], trace.name)
    canvas.categories("x", bins, "Rating")
    canvas.name("y", "Mean share (%)")


SCORES = Plot(
    "scores",
    "Scores",
    "Histograms of the scores of genuine and impostor pairs, without those in which no face was found. "
    "Where thresholds were fitted, a line marks their median.",
    _scores,
    _draw_scores,
    overlay=False,
)
RESIDUALS = Plot(
    "residuals",
    "Residuals",
    "The distribution of predicted minus true ratings. To the right of zero, a prediction is too high.",
    series("residuals"),
    _draw_residuals,
)
SHARES = Plot(
    "shares",
    "Mean distribution",
    "The true and the predicted share of each rating, averaged over all images.",
    series("shares"),
    _draw_shares,
)
