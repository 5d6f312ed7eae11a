"""What a plot declares: the table that it takes from a result, and how that table is drawn."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from facebench.scoring.result import Result, Series

if TYPE_CHECKING:
    from facebench.plots.canvas import Canvas

# Near the largest float, an axis overflows.
LARGEST = 1e100


@dataclass(frozen=True)
class Entry:
    name: str
    result: Result
    # SHA-256 of the prediction file, where it is known.
    digest: str | None = None


@dataclass(frozen=True)
class Trace:
    """One entry's table. Its place among the entries gives it the same colour in every plot."""

    place: int
    name: str
    data: Series


@dataclass(frozen=True)
class Plot:
    # Safe in an address and in a file name.
    key: str
    title: str
    caption: str
    table: Callable[[Result], Series | None]
    draw: Callable[["Canvas", Sequence[Trace]], None]
    # Whether it is worth showing for one entry, and whether it can draw several.
    alone: bool = True
    overlay: bool = True
    # Whether published ROC curves can stand beside the entries.
    takes_reported: bool = False

    def data(self, result: Result) -> Series | None:
        """None where the plot does not apply."""
        table = self.table(result) or {}
        cells = [cell for column in table.values() for cell in column]
        drawable = not any(isinstance(cell, float) and abs(cell) > LARGEST for cell in cells)
        return table if cells and drawable else None


def series(name: str) -> Callable[[Result], Series | None]:
    return lambda result: result.series.get(name)


def by_column(rows: Sequence[Mapping[str, Any]]) -> Series:
    return {name: [row[name] for row in rows] for name in rows[0]} if rows else {}


def union(traces: Sequence[Trace], column: str) -> list[Any]:
    """The column's distinct values, in the order of the entry that has most."""
    columns = sorted((trace.data[column] for trace in traces), key=len, reverse=True)
    return list(dict.fromkeys(value for values in columns for value in values))
