"""ROC, DET, CMC and open-set curves."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from facebench.plots.plot import Plot, Trace, series
from facebench.scoring.metric import Metric
from facebench.scoring.result import Series

if TYPE_CHECKING:
    from facebench.plots.canvas import Canvas

FALSE_ACCEPTS = "False accept rate"
TRUE_ACCEPTS = Metric("tar", "True accept rate", "", rate=True)
IDENTIFIED = Metric("rate", "Identification rate", "", rate=True)
FOUND = Metric("tpir", "TPIR", "", rate=True)
MARKED_RANKS = 25


def _lowest(rates: Sequence[Any]) -> float:
    """Where a logarithmic axis starts: at the least rate that was measured."""
    measured = np.concatenate(rates)
    return float(measured[measured > 1e-9].min(initial=1e-2))


def _bent(curve: Series, lowest: float) -> tuple[Any, Any]:
    """With points in between, since the straight line across tied scores is bent on a logarithmic axis."""
    far, tar = np.array(sorted(zip(curve["far"], curve["tar"], strict=True)), float).T
    steps = np.concatenate([np.geomspace(lowest, 1, 80), 1 - np.geomspace(1e-4, 0.5, 20)])
    steps = np.setdiff1d(steps[(far[0] < steps) & (steps < far[-1])], far)
    places = far.searchsorted(steps)
    far, tar = np.insert(far, places, steps), np.insert(tar, places, np.interp(steps, far, tar))
    first = max(far.searchsorted(lowest, "right") - 1, 0)
    return far[first:], tar[first:]


def _measured(canvas: "Canvas", traces: Sequence[Trace]) -> list[Series]:
    """The curves that set the axes: the published ones only where they stand alone."""
    return [trace.data for trace in traces] or [curve for _, curve in canvas.reported]


def _draw_curves(canvas: "Canvas", traces: Sequence[Trace], *, misses: bool) -> None:
    theme, lowest = canvas.theme, _lowest([curve["far"] for curve in _measured(canvas, traces)])
    curves = [(trace.name, trace.data, theme.line(trace.place)) for trace in traces]
    curves += [(name, curve, theme.reported(place)) for place, (name, curve) in enumerate(canvas.reported)]
    for name, curve, style in curves:
        far, tar = _bent(curve, lowest)
        canvas.key(canvas.axes.plot(far, 1 - tar if misses else 100 * tar, **style)[0], name)
    canvas.decades("x", lowest, FALSE_ACCEPTS)
    # Of all pairs, only the tail of the curve is known.
    canvas.axes.set_xlim(right=max(max(curve["far"]) for _, curve, _ in curves))


def _draw_roc(canvas: "Canvas", traces: Sequence[Trace]) -> None:
    _draw_curves(canvas, traces, misses=False)
    canvas.measure("y", TRUE_ACCEPTS)


def _draw_det(canvas: "Canvas", traces: Sequence[Trace]) -> None:
    _draw_curves(canvas, traces, misses=True)
    canvas.axes.plot([1e-9, 1], [1e-9, 1], **canvas.theme.guide)
    least = _lowest([1 - np.array(curve["tar"]) for curve in _measured(canvas, traces)])
    canvas.decades("y", least / 1.5, "False reject rate")


def _draw_cmc(canvas: "Canvas", traces: Sequence[Trace]) -> None:
    axes, last = canvas.axes, max(trace.data["rank"][-1] for trace in traces)
    for trace in traces:
        style = canvas.theme.line(trace.place) | (
            canvas.theme.point(trace.place) if last <= MARKED_RANKS else {}
        )
        canvas.key(axes.plot(trace.data["rank"], 100 * np.array(trace.data["rate"]), **style)[0], trace.name)
    ranks = list(range(1, last + 1, 1 if last <= 15 else 2))
    if last > MARKED_RANKS:
        axes.set_xscale("log")
        axes.minorticks_off()
        steps = (1, 2, 5) if last < 1000 else (1,)
        ranks = [rank for power in range(7) for step in steps if (rank := step * 10**power) <= last]
    axes.set_xticks(ranks, [f"{rank:,}" for rank in ranks])
    canvas.name("x", f"Rank, of {last:,} subjects")
    canvas.measure("y", IDENTIFIED)


def _draw_open_set(canvas: "Canvas", traces: Sequence[Trace]) -> None:
    for trace in traces:
        fpir, tpir = trace.data["fpir"], 100 * np.array(trace.data["tpir"])
        canvas.key(canvas.axes.plot(fpir, tpir, **canvas.theme.line(trace.place))[0], trace.name)
    canvas.decades("x", _lowest([trace.data["fpir"] for trace in traces]), "FPIR")
    canvas.measure("y", FOUND)


ROC = Plot(
    "roc",
    "ROC",
    "True accept rate against false accept rate, on a logarithmic axis, over all pairs. Higher is better. "
    "Across tied scores the line is straight, and lies above the TAR that a threshold can reach.",
    series("roc"),
    _draw_roc,
    takes_reported=True,
)
DET = Plot(
    "det",
    "DET",
    "False reject rate against false accept rate, on logarithmic axes, over all pairs. Lower is better; "
    "a curve crosses the diagonal at its equal error rate, and leaves the plot where a rate is zero.",
    series("roc"),
    _draw_det,
    takes_reported=True,
)
CMC = Plot(
    "cmc",
    "CMC",
    "The share of probes whose own subject is found at each rank or better. Ties count against the probe.",
    series("cmc"),
    _draw_cmc,
)
OPEN_SET = Plot(
    "open-set",
    "Open-set search",
    "The share of enrolled probes found at rank 1 above a threshold (TPIR), against the share of strangers "
    "that pass it (FPIR), on a logarithmic axis. Higher is better.",
    series("open_set"),
    _draw_open_set,
)
