"""A suite's board: its rows, ranked, sorted and filtered as the address asks."""

from dataclasses import dataclass, replace
from functools import partial
from http import HTTPStatus

import numpy as np
from django.http import QueryDict

from benchmark.accounts.teams import affiliations
from benchmark.declared_fields import Declared
from benchmark.errors.refusals import Refused
from benchmark.models import ReportedResult
from facebench.datasets.spec import Reported
from facebench.exports.narrowing import narrowed
from facebench.exports.sheet import Sheet
from facebench.exports.suites import SuiteRow, suite_sheet
from facebench.metrics.estimate import Floats
from facebench.scoring.ranks import RankInterval
from facebench.scoring.result import MetricValue
from facebench.scoring.suites import Paired, Standing, paired_variances
from leaderboard.boards.board import BASELINE, COMPARED_ROWS, PAGE_SIZE, UNRANKED, Query, parse_query
from leaderboard.boards.caching import remember, remember_latest
from leaderboard.suites.declared import Filter, filters_in, of_row
from leaderboard.suites.disclosure import Part, SuiteDisclosure
from leaderboard.suites.entries import ABSENT, Entries, Table, baselines_of, table_of
from leaderboard.views.downloads import filters_in_words

OVERALL = "overall"
UNCOUNTED = MetricValue(None, "A baseline takes no part in the Borda count.")


@dataclass(frozen=True)
class SuiteQuery(Query):
    # One for each of the suite's fields.
    filters: tuple[Filter, ...] = ()

    @property
    def set_filters(self) -> list[Filter]:
        return [each for each in self.filters if each.wanted is not None]

    @property
    def in_words(self) -> list[str]:
        """Empty where every row is shown."""
        return [*filters_in_words(self), *(each.in_words() for each in self.set_filters)]


def query_for(shown: SuiteDisclosure, parameters: QueryDict) -> SuiteQuery:
    return SuiteQuery(**vars(parse_query(parameters)), filters=tuple(filters_in(parameters, shown.fields)))


@dataclass(frozen=True)
class Cell:
    submission: str
    name: str
    # None where the submission has no value for the column's metric.
    metric_value: MetricValue | None
    # Its answers are gone, so its value is from before a correction.
    outdated: bool


@dataclass(frozen=True)
class Row:
    # A team's entries to sealed protocols may have several names.
    name: str
    team: str
    setting: str
    cells: list[Cell | None]
    standing: Standing
    interval: RankInterval | None
    # By the key of each of the suite's fields.
    declared: dict[str, Declared | None]
    affiliation: str

    @property
    def metric_values(self) -> list[MetricValue | None]:
        return [cell.metric_value if cell else None for cell in self.cells]


@dataclass(frozen=True)
class SuiteBoard:
    rows: list[Row]
    # Of the rows that match: all, and those that have every protocol.
    count: int
    ranked: int
    has_next: bool
    # Those that match, on every page. Their standings have no rank.
    baselines: list[Row]


def board_of(shown: SuiteDisclosure, query: SuiteQuery) -> SuiteBoard:
    build = partial(_build, shown, query)
    return remember(("suite", shown.key, query), build) if query.page else build()


def leaders_of(shown: SuiteDisclosure, count: int) -> SuiteBoard:
    """The first rows, without the cost of rank intervals."""

    def build() -> SuiteBoard:
        table = table_of(shown)
        standings = shown.ranking.standings_of(table.numbers())
        return _board(shown, table, standings, slice(0, count), {})

    return remember(("suite's leaders", shown.key, count), build)


def _build(shown: SuiteDisclosure, query: SuiteQuery) -> SuiteBoard:
    if query.slice:
        raise Refused("A suite has no slices. Its protocols' boards do.", status=HTTPStatus.BAD_REQUEST)
    table = table_of(shown)
    numbers = table.numbers()
    standings = shown.ranking.standings_of(numbers)
    intervals = _intervals(shown, table, standings, numbers)
    standings = _asked_for(shown, table, standings, numbers, query)
    start = ((query.page or 1) - 1) * PAGE_SIZE
    board = _board(shown, table, standings, slice(start, query.page and start + PAGE_SIZE), intervals)
    return replace(board, baselines=_baselines(shown, query))


def _baselines(shown: SuiteDisclosure, query: SuiteQuery) -> list[Row]:
    """In a table of their own, so that no count and no test of the ranked rows can meet them."""
    if not (table := baselines_of(shown)):
        return []
    numbers, counts = table.numbers(), shown.ranking.rank_by == "borda"
    standings = [
        replace(each, rank=None, overall=UNCOUNTED if counts and not each.lacks else each.overall)
        for each in shown.ranking.standings_of(numbers)
    ]
    return _board(shown, table, _asked_for(shown, table, standings, numbers, query), slice(0, None), {}).rows


def _asked_for(
    shown: SuiteDisclosure, table: Table, standings: list[Standing], numbers: Floats, query: SuiteQuery
) -> list[Standing]:
    for wanted in query.set_filters:
        standings = [
            each for each in standings if wanted.keeps(of_row(wanted.field, table.declared(each.row)))
        ]
    if query.q or query.setting:
        standings = [each for each in standings if _matches(table.cells(each.row), query)]
    if (number := sorted_column(shown, query)) is not None:
        sign = -1 if shown.parts[number].metric.higher_is_better else 1
        keys = np.nan_to_num(sign * numbers[:, number, 0], nan=np.inf).tolist()
        standings.sort(key=lambda each: keys[each.row])
    return standings


def sorted_column(shown: SuiteDisclosure, query: Query) -> int | None:
    """None for the overall value."""
    if query.sort in ("", OVERALL):
        return None
    names = [str(part.protocol) for part in shown.parts]
    if query.sort not in names:
        message = f"This board has no such sort. Choose from {', '.join([OVERALL, *names])}."
        raise Refused(message, status=HTTPStatus.BAD_REQUEST)
    return names.index(query.sort)


def _matches(cells: list[tuple[Entries, int]], query: Query) -> bool:
    name, team, setting = _names(cells)
    wanted = query.q.casefold()
    return query.setting in ("", setting) and (wanted in name.casefold() or wanted in team.casefold())


def _names(cells: list[tuple[Entries, int]]) -> tuple[str, str, str]:
    """A row's method, team and training setting. Across datasets, the team is that of its first column."""
    names = dict.fromkeys(column.names[place] for column, place in cells)
    settings = {column.settings[place] for column, place in cells} - {""}
    column, place = cells[0]
    return " / ".join(names), column.team_names[place], settings.pop() if len(settings) == 1 else ""


def _board(
    shown: SuiteDisclosure,
    table: Table,
    standings: list[Standing],
    page: slice,
    intervals: dict[int, RankInterval | None],
) -> SuiteBoard:
    affiliated = _affiliations(shown, table, [each.row for each in standings[page]])
    rows = [
        Row(
            *_names(table.cells(each.row)),
            cells=list(map(_cell, table.columns, table.places[each.row].tolist())),
            standing=each,
            interval=intervals.get(each.row),
            declared={field.key: of_row(field, table.declared(each.row)) for field in shown.fields},
            affiliation=affiliated.get(each.row, ""),
        )
        for each in standings[page]
    ]
    ranked = sum(each.rank is not None for each in standings)
    return SuiteBoard(
        rows, len(standings), ranked, has_next=page.start + len(rows) < len(standings), baselines=[]
    )


def _affiliations(shown: SuiteDisclosure, table: Table, rows: list[int]) -> dict[int, str]:
    """Of the team that names each row."""
    if not any(part.protocol.dataset.asks_affiliation for part in shown.parts):
        return {}
    teams = {row: column.teams[place] for row in rows for column, place in table.cells(row)[:1]}
    found = affiliations(list(teams.values()))
    return {row: found.get(team, "") for row, team in teams.items()}


def _cell(column: Entries, place: int) -> Cell | None:
    if place == ABSENT:
        return None
    outdated = bool(column.gaps[place])
    return Cell(column.submission(place), column.names[place], column.metric_value(place), outdated)


def _intervals(
    shown: SuiteDisclosure, table: Table, standings: list[Standing], numbers: Floats
) -> dict[int, RankInterval | None]:
    """Kept until the leading rows change, which most new results do not do."""
    leading = [each.row for each in standings[:COMPARED_ROWS] if each.rank]
    if not leading or shown.ranking.rank_by == "borda" or np.isnan(numbers[leading]).any():
        return {}
    versions = [
        [(column.results[place], column.formats[place]) for place in places]
        for column, places in zip(table.columns, table.places[leading].T.tolist(), strict=True)
    ]

    def compute() -> list[RankInterval | None]:
        return shown.ranking.rank_intervals_of(numbers[leading], list(map(_paired, shown.parts, versions)))

    key = "suite's ranks", shown.suite.id, [part.disclosure.key for part in shown.parts]
    intervals = remember_latest(key, (shown.suite.revision, versions), lambda _: compute())
    return dict(zip(leading, intervals, strict=True))


def _paired(part: Part, versions: list[tuple[int, int]]) -> Paired | None:
    """Kept in the order of the ids, so that rows which only change places cost nothing.

    Sampling errors are stored for the primary metric alone. Without them a column is tested unpaired.
    """
    if part.metric != part.disclosure.primary:
        return None
    ids = [result for result, _ in versions]

    def compute(_: Paired | None) -> Paired | None:
        found = part.disclosure.sampling_errors(ids)
        return paired_variances([found[each] for each in sorted(ids)]) if found.keys() == set(ids) else None

    paired = remember_latest(
        ("suite's pairs", part.column_id, part.disclosure.key), sorted(versions), compute
    )
    return paired and paired.in_order(np.searchsorted(sorted(ids), ids))


def reported_on(shown: SuiteDisclosure, query: SuiteQuery) -> dict[str, list[Reported]]:
    """Papers' own values, by the column's name. They have no training setting, and declare nothing."""
    if query.setting or query.set_filters:
        return {}
    names = {part.protocol.id: part.column.name for part in shown.parts}
    reported: dict[str, list[Reported]] = {}
    for row in ReportedResult.objects.filter(protocol__in=names).defer("roc"):
        if query.q.casefold() in row.name.casefold():
            paper = Reported(row.name, row.citation, row.metrics, row.note)
            reported.setdefault(names[row.protocol_id], []).append(paper)
    return reported


def sheet_of(shown: SuiteDisclosure, query: SuiteQuery, *, compact: bool) -> Sheet:
    board, sorted_by = board_of(shown, query), sorted_column(shown, query)
    every = [*board.rows, *board.baselines]
    settings = ["Setting"] if any(row.setting for row in every) else []
    # A paper has no room for a setting that tells no rows apart.
    if compact and len({row.setting for row in every} - {""}) < 2:
        settings = []
    affiliated = ["Affiliation"] if not compact and any(row.affiliation for row in every) else []
    rows = [
        SuiteRow(
            [
                row.name,
                BASELINE if is_baseline else row.team,
                *(row.affiliation for _ in affiliated),
                *(row.setting for _ in settings),
            ],
            row.metric_values,
            row.standing,
            row.interval,
            declared=list(row.declared.values()),
            is_baseline=is_baseline,
        )
        for is_baseline, group in ((False, board.rows), (True, board.baselines))
        for row in group
    ]
    sheet = suite_sheet(
        shown.suite.title + (f" ({shown.split} split)" if shown.sealed else ""),
        shown.ranking,
        rows,
        named_by=["Method", "Team", *affiliated, *settings],
        declared=[field.title for field in shown.fields],
        reported=reported_on(shown, query),
        decimals=shown.decimals,
        sorted_by=sorted_by,
    )
    outdated = [row.name for row in every if any(cell and cell.outdated for cell in row.cells)]
    notes = [
        sorted_by is not None and f"Sorted by {shown.parts[sorted_by].column.name}.",
        *query.in_words,
        board.baselines and UNRANKED,
        outdated and f"Not rescored since a truth was corrected: {', '.join(outdated)}.",
    ]
    said = [sheet.footnote, *shown.notes, *(note for note in notes if isinstance(note, str) and note)]
    sheet = replace(sheet, footnote=" ".join(said))
    return narrowed(sheet, {shown.ranking.metric}) if compact else sheet
