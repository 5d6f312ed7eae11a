"""A metric by kind and level of impairment, from slices named like `gb-2`."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from facebench.datasets.slice_names import CONTRAST, IMPAIRMENTS, KINDS, ORIGINAL
from facebench.plots.contents import slices_of
from facebench.plots.plot import Plot, Trace, union
from facebench.plots.slices import INTERVALS, draw_bars, draw_lines, metric_table
from facebench.plots.style import shown
from facebench.scoring.display import heading, number
from facebench.scoring.losses import ACCURACY_LOSS, AUC_LOSS
from facebench.scoring.metric import Metric
from facebench.scoring.result import Result, Series

if TYPE_CHECKING:
    from facebench.plots.canvas import Canvas

# Contrast's numbers are kinds of change, which no line may join.
GRADED = [kind for kind in KINDS if kind not in (ORIGINAL, CONTRAST)]
CELL = re.compile(rf"({'|'.join(KINDS)})-(\d)")


def _cells(metric: Metric, by: str, kinds: Sequence[str], result: Result) -> Series | None:
    """The slices of these kinds, beside the original images."""
    found = [(cell, part) for part in slices_of(result, by) if (cell := CELL.fullmatch(part.value))]
    table = metric_table(
        metric,
        (
            ({"impairment": cell[1], "name": KINDS[cell[1]], "level": int(cell[2])}, part)
            for cell, part in found
            if cell[1] in (ORIGINAL, *kinds)
        ),
    )
    return table if set(kinds) & set(table.get("impairment", ())) else None


def _by_kind(data: Series, kinds: Sequence[str]) -> list[Trace]:
    lines = []
    for place, kind in enumerate(kinds):
        if kind in data["impairment"]:
            rows = [row for row, its in enumerate(data["impairment"]) if its in (ORIGINAL, kind)]
            lines.append(Trace(place, KINDS[kind], {key: [data[key][row] for row in rows] for key in data}))
    return lines


def _draw_kinds(metric: Metric, canvas: "Canvas", traces: Sequence[Trace]) -> None:
    draw_lines(metric, "Impairment level", canvas, _by_kind(traces[0].data, GRADED), column="level")


def _draw_losses(metric: Metric, canvas: "Canvas", traces: Sequence[Trace]) -> None:
    canvas.axes.axhline(0, **canvas.theme.guide)
    lines, title = _by_kind(traces[0].data, list(IMPAIRMENTS)), "Level, or kind of contrast change"
    draw_lines(metric, title, canvas, lines, column="level", unjoined=KINDS[CONTRAST])


def _draw_contrast(metric: Metric, canvas: "Canvas", traces: Sequence[Trace]) -> None:
    def named(data: Series) -> Series:
        return {**data, "slice": [f"Kind {level}" if level else KINDS[ORIGINAL] for level in data["level"]]}

    draw_bars(metric, KINDS[CONTRAST], canvas, [replace(trace, data=named(trace.data)) for trace in traces])


def _draw_table(metric: Metric, canvas: "Canvas", traces: Sequence[Trace]) -> None:
    data, kinds, levels = traces[0].data, union(traces, "impairment"), sorted(union(traces, "level"))
    values, texts = np.full((len(kinds), len(levels)), np.nan), {}
    for kind, level, value in zip(data["impairment"], data["level"], data[metric.key], strict=True):
        cell = kinds.index(kind), levels.index(level)
        values[cell], texts[cell] = value, number(metric, value, 3)
    canvas.matrix(shown(metric, values), texts, heading(metric))
    canvas.categories("x", levels, "Level, or kind of contrast change")
    canvas.categories("y", [KINDS[kind] for kind in kinds], "")


def key_for(code: str) -> str:
    """Of the plot that overlays methods on the impairment of a slice such as `gb` or `gb-2`."""
    kind = code.partition("-")[0]
    return "contrast" if kind == CONTRAST else f"impairment-{kind}"


def impairment_plots(key: str, metric: Metric, by: str) -> list[Plot]:
    def cells(kinds: Sequence[str]) -> Callable[[Result], Series | None]:
        return partial(_cells, metric, by, kinds)

    name = metric.title
    level_zero = f"Original images count as level 0. {INTERVALS}"
    return [
        *(
            Plot(
                loss.key.replace("_", "-"),
                f"{loss.title} by impairment and level",
                f"{loss.title} against the same pairs when clean. Whiskers are paired 95% intervals. "
                "Contrast's kinds are no scale of severity.",
                partial(_cells, loss, by, list(IMPAIRMENTS)),
                partial(_draw_losses, loss),
                overlay=False,
            )
            for loss in (ACCURACY_LOSS, AUC_LOSS)
        ),
        Plot(
            "impairments",
            f"{name} against each impairment",
            f"{name} at each level, with one line for each impairment. {level_zero}",
            cells(GRADED),
            partial(_draw_kinds, metric),
            overlay=False,
        ),
        *(
            Plot(
                key_for(kind),
                f"{name} against level: {KINDS[kind]}",
                f"{name} at each level of one impairment: {KINDS[kind]}. {level_zero}",
                cells([kind]),
                partial(draw_lines, metric, f"{KINDS[kind]} level", column="level"),
                alone=False,
            )
            for kind in GRADED
        ),
        Plot(
            key_for(CONTRAST),
            f"{name} by contrast change",
            f"{name} under each kind of contrast change. The kinds are no scale of severity. {INTERVALS}",
            cells([CONTRAST]),
            partial(_draw_contrast, metric),
        ),
        Plot(
            "impairment-table",
            f"{name} by impairment and level",
            f"{name} in each cell of impairment and level.",
            cells([*GRADED, CONTRAST]),
            partial(_draw_table, metric),
            overlay=False,
        ),
    ]
