"""Plots of a dataset itself, which show no result. Importing this module does not import matplotlib."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from facebench.scoring.result import Series
from facebench.tables.spreadsheet import csv_text

if TYPE_CHECKING:
    from facebench.plots.canvas import Canvas


@dataclass(frozen=True)
class Chart:
    # Safe in an address and in a file name.
    key: str
    title: str
    caption: str
    # Called only for the chart that is asked for, not for the page that lists them all.
    table: Callable[[], Series]
    draw: Callable[["Canvas", Series], None]

    def render(self, *, format: str, dark: bool = False, stamp: str = "") -> bytes:
        table = self.table()
        if format == "csv":
            return csv_text([list(table), *map(list, zip(*table.values(), strict=True))]).encode()
        from facebench.plots.render import drawn

        return drawn(lambda canvas: self.draw(canvas, table), format, dark, stamp)
