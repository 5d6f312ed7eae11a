"""SCUT-FBP5500's ratings, raters and shapes, from the facts that its import stored."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import pairwise
from statistics import NormalDist
from typing import TYPE_CHECKING, Any

import numpy as np

from facebench.datasets.scut.analysis import DEVIATION_EDGES, RATING_EDGES, SHAPE_UNIT, Floats, Records
from facebench.datasets.scut.landmarks import OUTLINES, POINTS
from facebench.datasets.slice_names import SUBSETS
from facebench.plots.charts import Chart
from facebench.plots.histograms import edges
from facebench.plots.plot import by_column
from facebench.plots.style import SMALL
from facebench.scoring.result import Series

if TYPE_CHECKING:
    from facebench.plots.canvas import Canvas

SIGMAS = 3
GAUSSIANS = ("lower_gaussian", "upper_gaussian")


def beauty_charts(facts: Mapping[str, Records]) -> Iterator[Chart]:
    if ratings := facts.get("ratings"):
        yield Chart(
            "ratings",
            "Ratings by subset",
            "The images' mean ratings, and the mixture of two Gaussians that fits them best.",
            partial(_histograms, ratings, RATING_EDGES),
            partial(_draw_histograms, "Mean rating"),
        )
    if deviations := facts.get("deviations"):
        yield Chart(
            "deviations",
            "How far raters differ",
            "The standard deviation of each image's ratings about its mean.",
            partial(_histograms, deviations, DEVIATION_EDGES),
            partial(_draw_histograms, "Standard deviation"),
        )
    for record in facts.get("shapes", ()):
        yield Chart(
            f"shapes-{record['subset'].lower()}",
            f"{SUBSETS[record['subset']]} shapes",
            f"The mean of {record['faces']:,} faces' landmarks, and its first principal components with "
            "their shares of the variance. Place, size and tilt are taken out.",
            partial(_shapes, record),
            _draw_shapes,
        )


def _histograms(records: Records, bounds: Floats) -> Series:
    """Beside each bin's count stands the count that each fitted Gaussian expects."""
    rows = []
    for record in records:
        fits = [(weight, NormalDist(mean, sigma)) for weight, mean, sigma in record.get("gaussians", ())]
        for (low, high), images in zip(pairwise(bounds.tolist()), record["counts"], strict=True):
            shares = (weight * (normal.cdf(high) - normal.cdf(low)) for weight, normal in fits)
            expected = (round(share * sum(record["counts"]), 3) for share in shares)
            row = {"subset": record["subset"], "low": low, "high": high, "images": images}
            rows.append(row | dict(zip(GAUSSIANS, expected, strict=False)))
    return by_column(rows)


def _draw_histograms(title: str, canvas: "Canvas", data: Series) -> None:
    theme, columns = canvas.theme, {name: np.array(values) for name, values in data.items()}
    subsets = list(dict.fromkeys(data["subset"]))
    used = columns["images"] > 0
    panels = _panels(canvas, len(subsets), across=min(len(subsets), 2))
    for place, (axes, subset) in enumerate(zip(panels, subsets, strict=True)):
        part = {name: column[columns["subset"] == subset] for name, column in columns.items()}
        bounds = edges(list(part["low"]), list(part["high"]))
        bars = axes.stairs(part["images"], bounds, fill=True, color=theme.colour(0), alpha=0.35, linewidth=0)
        axes.set_title(SUBSETS[subset], fontsize=SMALL)
        axes.set(xlim=(columns["low"][used].min(), columns["high"][used].max()))
        axes.set(xlabel=title if place >= len(subsets) - 2 else "", ylabel="" if place % 2 else "Images")
        if GAUSSIANS[0] in part:
            middles, fits = (bounds[:-1] + bounds[1:]) / 2, np.array([part[name] for name in GAUSSIANS])
            each = axes.plot(middles, fits.T, linewidth=1, **theme.line(1))[0]
            both = axes.plot(middles, fits.sum(axis=0), linewidth=1.1, color=theme.ink)[0]
            if not place:
                for handle, label in ((bars, "Images"), (each, "Each Gaussian"), (both, "Their sum")):
                    canvas.key(handle, label)


def _shapes(record: Mapping[str, Any]) -> Series:
    """Component 0 is the mean. The others are the shifts of one standard deviation."""
    points = (np.array([record["mean"], *record["components"]]) * SHAPE_UNIT).round(4).reshape(-1, POINTS, 2)
    return by_column(
        [
            {"component": component, "share": share, "landmark": landmark, "x": x, "y": y}
            for component, share in enumerate([None, *record["shares"]])
            for landmark, (x, y) in enumerate(points[component].tolist())
        ]
    )


def _draw_shapes(canvas: "Canvas", data: Series) -> None:
    mean, *shifts = (np.array(data["x"]) + 1j * np.array(data["y"])).reshape(-1, POINTS)
    first, *others = panels = _panels(canvas, 1 + len(shifts), across=3)
    _outline(first, mean, color=canvas.theme.ink)
    first.plot(mean.real, mean.imag, ".", markersize=2.5, color=canvas.theme.ink)
    first.set_title("Mean", fontsize=SMALL)
    for number, (axes, shift) in enumerate(zip(others, shifts, strict=True), 1):
        axes.set_title(f"Component {number} ({data['share'][number * POINTS]:.0%})", fontsize=SMALL)
        for place, (sign, word) in enumerate(((1, "Plus"), (-1, "Minus"))):
            line = _outline(axes, mean + sign * SIGMAS * shift, **canvas.theme.line(place))
            if number == 1:
                canvas.key(line, f"{word} {SIGMAS} standard deviations")
    reach = np.abs(np.array([mean + sign * SIGMAS * np.array(shifts) for sign in (1, -1)]).view(np.float64))
    wide, high = 1.03 * reach.reshape(-1, 2).max(axis=0)
    for axes in panels:
        axes.set(xlim=(-wide, wide), ylim=(high, -high), aspect="equal")
        axes.set_axis_off()


def _outline(axes: Any, shape: Any, **style: Any) -> Any:
    # NaN lifts the pen between the parts.
    points = np.concatenate([[*shape[list(part)], np.nan] for part in OUTLINES.values()])
    return axes.plot(points.real, points.imag, linewidth=0.9, **style)[0]


def _panels(canvas: "Canvas", count: int, *, across: int) -> list[Any]:
    canvas.axes.remove()
    return [canvas.figure.add_subplot(-(-count // across), across, place + 1) for place in range(count)]
