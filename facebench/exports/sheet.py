"""A table of values, before it has a format."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count, product
from string import ascii_lowercase

from facebench.scoring import display
from facebench.scoring.display import value_shown
from facebench.scoring.metric import Metric
from facebench.scoring.ranks import RankInterval
from facebench.scoring.result import MetricValue, MetricValues


@dataclass(frozen=True)
class ValueCell:
    """A cell that holds a value."""

    metric: Metric
    metric_value: MetricValue
    decimals: int | None = None
    # Among a column's cells with the same group, the best is bold. None for a value that is never bold.
    bold_group: str | None = ""
    signed: bool = False

    @property
    def number(self) -> str:
        return display.number(self.metric, self.metric_value.value, self.decimals, signed=self.signed)

    @property
    def interval(self) -> str:
        return display.interval(self.metric, self.metric_value.ci)


@dataclass(frozen=True)
class PValue:
    value: float


@dataclass(frozen=True)
class Published:
    """The name of a row whose values a paper prints. Every format keeps its citation and its warning."""

    name: str
    citation: str
    note: str = ""

    @property
    def footnotes(self) -> list[str]:
        return list(filter(None, [self.citation and f"{self.citation.rstrip('.')}.", self.note]))


@dataclass(frozen=True)
class Coded:
    """A slice that has a name for readers and a code for programs."""

    name: str
    code: str


Cell = str | int | float | Metric | ValueCell | PValue | Published | Coded | None


def coded(name: str, code: str) -> Coded | str:
    return code if name == code else Coded(name, code)


def value_cells(
    metrics: Iterable[Metric],
    metric_values: MetricValues,
    decimals: int | None = None,
    *,
    bold_group: str | None = "",
) -> list[Cell]:
    """One cell per metric, empty where there is no such value."""
    return [
        ValueCell(metric, shown, decimals, bold_group)
        if (shown := value_shown(metric, metric_values))
        else None
        for metric in metrics
    ]


def rank_range(interval: RankInterval | None) -> str | None:
    """In words, as a spreadsheet would take 1-3 for a date."""
    if interval is None:
        return None
    return str(interval.low) if interval.low == interval.high else f"{interval.low} to {interval.high}"


def printed(cell: Cell) -> str:
    match cell:
        case ValueCell():
            return cell.number
        case Metric():
            return display.heading(cell)
        case PValue(value):
            return "<0.001" if value < 0.001 else f"{value:.3f}"
        case Published() | Coded():
            return cell.name
        case int():
            return f"{cell:,}"
        case float():
            return f"{cell:,.12g}"
        case _:
            return cell or ""


@dataclass(frozen=True)
class Sheet:
    """Sheet("LFW", ["Method", *metrics], [["Ours", *value_cells(metrics, result.metrics)]])"""

    title: str
    # A Metric heads its column by title for readers and by key for programs.
    columns: Sequence[str | Metric]
    rows: Sequence[Sequence[Cell]]
    footnote: str = ""
    # True where the first column names blocks of rows, which LaTeX prints as a line above each.
    blocks: bool = False

    def value_cells_in(self, column: int) -> dict[int, ValueCell]:
        """By row."""
        return {
            place: cell for place, row in enumerate(self.rows) if isinstance(cell := row[column], ValueCell)
        }

    @property
    def keys(self) -> list[str]:
        return [column.key if isinstance(column, Metric) else column for column in self.columns]

    @property
    def headings(self) -> list[str]:
        def heading(place: int, column: str | Metric) -> str:
            if isinstance(column, Metric):
                return display.heading(column)
            rates = {cell.metric.rate for cell in self.value_cells_in(place).values()}
            has_unit = any(isinstance(row[0], Metric) for row in self.rows)
            return f"{column} (%)" if rates == {True} and not has_unit else column

        return [heading(place, column) for place, column in enumerate(self.columns)]

    @property
    def textual(self) -> list[bool]:
        """For each column, whether it holds words, which align left."""
        return [
            not any(isinstance(row[place], int | float | ValueCell | PValue) for row in self.rows)
            for place in range(len(self.columns))
        ]

    @property
    def best(self) -> set[tuple[int, int]]:
        """Row and column of each bold cell.

        Values that print alike are all bold. A group of one has none, nor has a group that is beaten by a
        value that is never bold.
        """
        winners = set()
        for column in range(len(self.columns)):
            bold_groups: dict[tuple[Metric, str | None], list[tuple[float, str, int]]] = defaultdict(list)
            for row, cell in self.value_cells_in(column).items():
                if cell.metric.compared and cell.metric_value.value is not None:
                    bold_groups[cell.metric, cell.bold_group].append(
                        (cell.metric_value.value, cell.number, row)
                    )
            for (metric, group), rivals in bold_groups.items():
                if group is not None and len(rivals) > 1:
                    never_bold = bold_groups.get((metric, None), [])
                    _, top, _ = (max if metric.higher_is_better else min)(rivals + never_bold)
                    winners |= {(row, column) for _, number, row in rivals if number == top}
        return winners

    @property
    def legend(self) -> str:
        """The footnote, after what the printed marks mean."""
        metric_values = [
            cell.metric_value for row in self.rows for cell in row if isinstance(cell, ValueCell)
        ]
        notes = [
            any(metric_value.ci for metric_value in metric_values) and display.INTERVALS,
            self._about_bold(),
            *(
                f"{mark(metric_value)} {display.remark(metric_value)}"
                for metric_value in metric_values
                if metric_value.weak
            ),
            any(metric_value.value is None for metric_value in metric_values)
            and "A dash is a value that cannot be computed.",
            self.footnote,
        ]
        return " ".join(dict.fromkeys(note for note in notes if isinstance(note, str) and note))

    def _about_bold(self) -> str:
        if not self.best:
            return ""
        left_out = {
            "published" if any(isinstance(each, Published) for each in self.rows[row]) else "unranked"
            for cells in map(self.value_cells_in, range(len(self.columns)))
            if any(cell.bold_group is not None for cell in cells.values())
            for row, cell in cells.items()
            if cell.bold_group is None
        }
        unless = f", unless it is in one of the {' or '.join(sorted(left_out))} rows" if left_out else ""
        return f"The best value is bold{unless}. It need not be significantly better."

    @property
    def footnote_letters(self) -> dict[str, str]:
        """A letter for each citation and warning of the published rows: a to z, then aa."""
        cells = (cell for row in self.rows for cell in row if isinstance(cell, Published))
        texts = dict.fromkeys(text for cell in cells for text in cell.footnotes)
        letters = ("".join(each) for length in count(1) for each in product(ascii_lowercase, repeat=length))
        return dict(zip(texts, letters, strict=False))


def mark(metric_value: MetricValue) -> str:
    return "\N{DAGGER}" if metric_value.weak else ""
