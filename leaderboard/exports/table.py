"""A table of figures, before it has a format."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from evaluation.scoring import display
from evaluation.scoring.result import Figure, Figures
from evaluation.scoring.task import Metric


@dataclass(frozen=True)
class Measure:
    """A cell that holds a figure."""

    metric: Metric
    figure: Figure
    decimals: int | None = None
    # The cells of a column that share a contest vie for bold. None for a figure that is never ranked.
    contest: str | None = ""
    signed: bool = False

    @property
    def number(self) -> str:
        return display.number(self.metric, self.figure.value, self.decimals, signed=self.signed)

    @property
    def interval(self) -> str:
        return display.interval(self.metric, self.figure.ci)


@dataclass(frozen=True)
class PValue:
    value: float


Cell = str | int | Metric | Measure | PValue | None


def measures(
    metrics: Iterable[Metric], figures: Figures, decimals: int | None = None, *, contest: str | None = ""
) -> list[Cell]:
    """One cell per metric, empty where there is no such figure."""
    return [
        Measure(metric, figures[metric.key], decimals, contest) if metric.key in figures else None
        for metric in metrics
    ]


def printed(cell: Cell) -> str:
    match cell:
        case Measure():
            return cell.number
        case Metric():
            return display.heading(cell)
        case PValue(value):
            return "<0.001" if value < 0.001 else f"{value:.3f}"
        case int():
            return f"{cell:,}"
        case _:
            return cell or ""


@dataclass(frozen=True)
class Sheet:
    """Sheet("LFW", ["Method", *metrics], [["Ours", *measures(metrics, figures)]])"""

    title: str
    # A Metric heads its column by title for readers and by key for programs.
    columns: Sequence[str | Metric]
    rows: Sequence[Sequence[Cell]]
    footnote: str = ""

    def measures_in(self, column: int) -> dict[int, Measure]:
        """By row."""
        return {
            place: cell for place, row in enumerate(self.rows) if isinstance(cell := row[column], Measure)
        }

    @property
    def keys(self) -> list[str]:
        return [column.key if isinstance(column, Metric) else column for column in self.columns]

    @property
    def headings(self) -> list[str]:
        def heading(place: int, column: str | Metric) -> str:
            if isinstance(column, Metric):
                return display.heading(column)
            rates = {cell.metric.rate for cell in self.measures_in(place).values()}
            return f"{column} (%)" if rates == {True} else column

        return [heading(place, column) for place, column in enumerate(self.columns)]

    @property
    def textual(self) -> list[bool]:
        """For each column, whether it holds words, which align left."""
        return [
            not any(isinstance(row[place], int | Measure | PValue) for row in self.rows)
            for place in range(len(self.columns))
        ]

    @property
    def best(self) -> set[tuple[int, int]]:
        """Row and column of each winner. Figures that are printed alike win together; a lone one does not."""
        winners = set()
        for column in range(len(self.columns)):
            contests: dict[tuple[Metric, str], list[tuple[float, str, int]]] = defaultdict(list)
            for row, cell in self.measures_in(column).items():
                if cell.contest is not None and cell.metric.compared and cell.figure.value is not None:
                    contests[cell.metric, cell.contest].append((cell.figure.value, cell.number, row))
            for (metric, _), rivals in contests.items():
                _, top, _ = (max if metric.higher_is_better else min)(rivals)
                winners |= {(row, column) for _, number, row in rivals if number == top and len(rivals) > 1}
        return winners

    @property
    def legend(self) -> str:
        """The footnote, after what the printed marks mean."""
        figures = [cell.figure for row in self.rows for cell in row if isinstance(cell, Measure)]
        notes = [
            any(figure.ci for figure in figures) and "Brackets give 95% intervals.",
            self.best and "The best figure is bold, whether or not it is significantly better.",
            *(f"{mark(figure)} {display.remark(figure)}" for figure in figures if figure.weak),
            any(figure.value is None for figure in figures) and "A dash is a figure that cannot be computed.",
            self.footnote,
        ]
        return " ".join(dict.fromkeys(note for note in notes if isinstance(note, str) and note))


def mark(figure: Figure) -> str:
    return "\N{DAGGER}" if figure.weak else ""
