"""A dataset's methods against its protocols."""

from dataclasses import dataclass, replace

from benchmark.models import Protocol
from evaluation.models import StoredResult
from evaluation.results.disclosure import Disclosure, disclose
from facebench.exports.sheet import Cell, Sheet, ValueCell
from facebench.scoring.metric import Metric
from facebench.scoring.result import MetricValues

TOP_ROWS = 25

# A method is a team's name for it: (method, team).
Method = tuple[str, str]


@dataclass(frozen=True)
class Column:
    disclosure: Disclosure
    results: dict[Method, StoredResult]

    @property
    def protocol(self) -> Protocol:
        return self.disclosure.protocol

    @property
    def heading(self) -> Metric:
        """Readers get the protocol's title, and programs its slug."""
        protocol, primary = self.protocol, self.disclosure.primary
        return replace(
            primary, key=f"{protocol.slug} {primary.title}", title=f"{protocol.title}: {primary.title}"
        )

    def value_cell(self, method: Method) -> ValueCell | None:
        if method not in self.results:
            return None
        primary = self.disclosure.primary
        return ValueCell(
            primary,
            self.disclosure.metric_values(self.results[method])[primary.key],
            self.disclosure.decimals,
        )

    def slice_values(self, part: str) -> dict[Method, MetricValues]:
        """Of the slice `level=2`. Empty where it may not be shown."""
        ids = {row.id: method for method, row in self.results.items()}
        found = self.disclosure.slice_of(ids, part) if self.disclosure.shows_metrics else {}
        return {ids[row]: each.metrics for row, each in found.items()}


@dataclass(frozen=True)
class Matrix:
    # Those among the first rows of any board, by their places on all the boards.
    methods: list[Method]
    columns: dict[str, Column]


def matrix_of(protocols: list[Protocol]) -> Matrix:
    disclosures = [disclose(protocol) for protocol in protocols]
    places: dict[Method, list[int]] = {}
    for disclosure in disclosures:
        top = disclosure.board().values_list("submission__name", "submission__team__name")[:TOP_ROWS]
        for place, method in enumerate(dict.fromkeys(top)):
            places.setdefault(method, []).append(place)
    columns = {}
    for disclosure in disclosures:
        found = disclosure.board().filter(submission__name__in={name for name, _ in places})
        rows = found.select_related("submission__team").defer("details", "series", "sampling_error")
        # A method that has a row for each of several training settings is shown by its best.
        results = {(row.submission.name, row.submission.team.name): row for row in rows.reverse()}
        columns[disclosure.protocol.slug] = Column(disclosure, results)
    # A method counts as last on its other boards, so that leaving one out never gains it a place.
    return Matrix(sorted(places, key=lambda method: sum(each - TOP_ROWS for each in places[method])), columns)


def matrix_sheet(matrix: Matrix) -> Sheet:
    columns = [column for column in matrix.columns.values() if column.results]
    headings = [column.heading for column in columns]
    rows: list[list[Cell]] = [
        [*method, *(column.value_cell(method) for column in columns)] for method in matrix.methods
    ]
    footnote = f"Methods among the first {TOP_ROWS} of any board."
    return Sheet("Methods by protocol", ["Method", "Team", *headings], rows, footnote)
