"""One look for every plot: colours that colour-blind readers tell apart, and dashes and markers for grey."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

from facebench.scoring.metric import Metric

SIZE = (4.6, 3.4)
FONT_SIZE = 9
SMALL = 8
DASHES = ("solid", (0, (4, 1.5)), (0, (1, 1.1)), (0, (5, 1.2, 1, 1.2)), (0, (8, 2)), (0, (3, 1, 1, 1, 1, 1)))
MARKERS = "osD^vPX<>"
HATCHES = ("", "////", "....", "\\\\\\\\", "xxxx", "----")


@dataclass(frozen=True)
class Theme:
    paper: str
    ink: str
    muted: str
    grid: str
    # After Okabe and Ito, without the yellow that vanishes on white.
    colours: tuple[str, ...]
    # For counts and shares, from few to many.
    ramp: tuple[str, ...]

    def colour(self, place: int) -> str:
        return self.colours[place % len(self.colours)]

    def line(self, place: int) -> dict[str, Any]:
        return {"color": self.colour(place), "linestyle": DASHES[place % len(DASHES)]}

    def point(self, place: int) -> dict[str, Any]:
        return {"color": self.colour(place), "marker": MARKERS[place % len(MARKERS)]}

    def fill(self, place: int) -> dict[str, Any]:
        return {"color": self.colour(place), "hatch": HATCHES[place % len(HATCHES)], "edgecolor": self.paper}

    def reported(self, place: int) -> dict[str, Any]:
        """A published curve is thin and grey, with hollow markers."""
        hollow = {"markerfacecolor": self.paper, "markeredgewidth": 0.7, "markevery": 0.12}
        return self.point(place) | hollow | {"color": self.muted, "linewidth": 0.8, "zorder": 1.8}

    @property
    def guide(self) -> dict[str, Any]:
        """For lines that are no data: chance, equality, a threshold."""
        return {"color": self.muted, "linewidth": 0.7, "linestyle": (0, (2, 2)), "zorder": 1.5}

    @property
    def settings(self) -> dict[Any, Any]:
        return {
            "font.size": FONT_SIZE,
            "text.parse_math": False,
            "text.hinting": "none",
            "axes.axisbelow": True,
            "axes.formatter.useoffset": False,
            "axes.grid": True,
            "axes.linewidth": 0.7,
            "axes.spines.right": False,
            "axes.spines.top": False,
            "axes.facecolor": "none",
            "grid.color": self.grid,
            "grid.linewidth": 0.5,
            "hatch.linewidth": 0.5,
            "legend.frameon": False,
            "legend.borderaxespad": 0.2,
            "legend.columnspacing": 1.4,
            "legend.handlelength": 2.6,
            "legend.handletextpad": 0.6,
            "legend.labelspacing": 0.3,
            "lines.linewidth": 1.5,
            "lines.markersize": 4,
            "figure.facecolor": self.paper,
            "pdf.fonttype": 42,
            "savefig.dpi": 300,
            # Without a salt, the ids in an SVG are random.
            "svg.hashsalt": "facebench",
            **dict.fromkeys(("legend.fontsize", "xtick.labelsize", "ytick.labelsize"), SMALL),
            **dict.fromkeys(("xtick.major.size", "ytick.major.size"), 2.5),
            **dict.fromkeys(("axes.edgecolor", "xtick.color", "ytick.color"), self.muted),
            **dict.fromkeys(
                ("text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"), self.ink
            ),
        }


LIGHT = Theme(
    paper="#ffffff",
    ink="#1c2128",
    muted="#6b7280",
    grid="#e2e5e9",
    colours=("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#1c2128"),
    ramp=("#eaf2f9", "#7fb8dc", "#0072b2", "#06304f"),
)
DARK = Theme(
    paper="#14181e",
    ink="#e4e8ee",
    muted="#98a1ae",
    grid="#323943",
    colours=("#56b4e9", "#f0803c", "#2fc49b", "#e298c2", "#f0e442", "#7c8cf0", "#e4e8ee"),
    ramp=("#1d2b3a", "#17608f", "#56b4e9", "#dff1fc"),
)


def shown(metric: Metric, values: Any) -> npt.NDArray[np.float64]:
    """In the unit of the metric's axis, with NaN for None."""
    return np.array(values, np.float64) * (100.0 if metric.rate else 1.0)
