"""A protocol's board: its rows, ranked, sorted and filtered as the address asks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import Any
from uuid import UUID

from django.db.models import Q
from django.http import QueryDict

from benchmark.accounts.teams import affiliations
from benchmark.forms import cleaned
from benchmark.models import ReportedResult
from evaluation.models import Split, StoredResult, Submissions
from evaluation.results.baselines import baselines_on
from evaluation.results.disclosure import Disclosure, disclose
from facebench.scoring.metric import Metric
from facebench.scoring.ranks import RankInterval, rank_intervals
from facebench.scoring.result import MetricValue, MetricValues, Slice
from leaderboard.boards.caching import remember
from leaderboard.boards.menus import find_slice, find_sort
from leaderboard.boards.search import containing
from leaderboard.forms import QueryForm

PAGE_SIZE = 50
# Rank intervals compare every two rows, so they stop here.
COMPARED_ROWS = 100
# An export names so many rows in one query.
ROWS_AT_ONCE = 5000
# In an export: what stands for a baseline's team, and the footnote on it.
BASELINE = "organisers' baseline"
UNRANKED = "The organisers' baselines are not ranked."
ROW_FIELDS = (
    *("sort_key", "submitted_at", "attempts", "metrics", "gap"),
    *(f"submission__{name}" for name in ("name", "team__name", "setting", "paper_url", "code_url")),
)


@dataclass(frozen=True)
class Query:
    # A metric's key, or a differential as `ser/race`.
    sort: str = ""
    # As `level=2`.
    slice: str = ""
    setting: str = ""
    q: str = ""
    # None for all rows.
    page: int | None = 1


def parse_query(parameters: QueryDict) -> Query:
    fields = cleaned(QueryForm(parameters))
    return Query(page=fields.pop("page") or 1, **fields)


@dataclass(frozen=True)
class Row:
    # Always by the primary metric on the whole, whatever the order, slice or filter. None for a baseline.
    rank: int | None
    submission: UUID
    name: str
    team: str
    setting: str
    paper_url: str
    code_url: str
    submitted_at: datetime
    attempts: int
    metric_values: MetricValues
    # Its answers are gone, so its values are from before a correction.
    outdated: bool = False
    interval: RankInterval | None = None
    # After a reveal, the team's rank on the public split.
    public_rank: int | None = None
    affiliation: str = ""

    @property
    def climb(self) -> int | None:
        return None if self.public_rank is None or self.rank is None else self.public_rank - self.rank


@dataclass(frozen=True)
class ReportedRow:
    name: str
    citation: str
    url: str
    note: str
    metric_values: MetricValues


@dataclass(frozen=True)
class Board:
    rows: list[Row]
    count: int
    # All that may be shown, and those that have a column.
    metrics: list[Metric]
    columns: list[Metric]
    sort: Metric
    # The leader's, where the board shows a slice.
    part: Slice | None = None
    has_next: bool = False
    # Those that match, on every page.
    baselines: Sequence[Row] = ()

    def columns_with(self, reported: list[ReportedRow]) -> list[Metric]:
        keys = {key for row in reported for key in row.metric_values}
        return [metric for metric in self.metrics if metric in self.columns or metric.key in keys]


def board_of(disclosure: Disclosure, query: Query) -> Board:
    """Only pages are kept: all the rows, once for each revision, would fill the memory."""
    key, build = (
        ("board", disclosure.key, disclosure.protocol.revision, query),
        partial(_build, disclosure, query),
    )
    return remember(key, build) if query.page else build()


def _build(disclosure: Disclosure, query: Query) -> Board:
    part = find_slice(disclosure, query.slice)
    metrics = disclosure.slice_metrics if part else disclosure.metrics
    sort = find_sort(disclosure, query.sort, metrics)
    key, _, across = sort.key.partition("/")
    order = disclosure.board_by(replace(sort, key=key), part="" if across else query.slice, across=across)
    wanted = Q(setting=query.setting) if query.setting else Q()
    if query.q:
        wanted &= containing(query.q, "name", "team__name")
    # One pass over the submissions, where a join would look each row's up.
    among = disclosure.protocol.submissions.filter(wanted) if wanted else None
    start = ((query.page or 1) - 1) * PAGE_SIZE
    ids = order.ids(start, query.page and start + PAGE_SIZE, among)
    rows = [row for some in _pages_of(ids) for row in _rows(disclosure, some, query.slice, across)]
    baselines = _baselines(disclosure, query, among, sort)
    valued = {
        key
        for row in (*rows, *baselines)
        for key, metric_value in row.metric_values.items()
        if metric_value.value is not None
    }
    if across:
        metrics.insert(1, sort)
    columns = [
        metric
        for metric in metrics
        if metric in (sort, metrics[0]) or (metric.headline and (metric.key in valued or not rows))
    ]
    count = order.among(among).count()
    return Board(
        rows, count, metrics, columns, sort, part, has_next=start + len(ids) < count, baselines=baselines
    )


def _baselines(disclosure: Disclosure, query: Query, among: Submissions | None, sort: Metric) -> list[Row]:
    found = baselines_on(disclosure)
    ids = list((found if among is None else found.filter(submission__in=among)).values_list("id", flat=True))

    def place(row: Row) -> float:
        value = row.metric_values.get(sort.key, MetricValue(None)).value
        return math.inf if value is None else -value if sort.higher_is_better else value

    rows = _rows(disclosure, ids, query.slice, sort.key.partition("/")[2], ranked=False) if ids else []
    return sorted(rows, key=place)


def _pages_of(ids: list[int]) -> list[list[int]]:
    return [ids[start : start + ROWS_AT_ONCE] for start in range(0, len(ids), ROWS_AT_ONCE)]


def _metric_values(
    disclosure: Disclosure, stored: dict[int, StoredResult], part: str, across: str
) -> dict[int, MetricValues]:
    if part:
        values = {row: each.metrics for row, each in disclosure.slice_of(stored, part).items()}
    else:
        values = {row: disclosure.metric_values(each) for row, each in stored.items()}
    for row, between in (disclosure.differentials_of(stored, across) if across else {}).items():
        values[row] = {**values.get(row, {}), **{f"{key}/{across}": each for key, each in between.items()}}
    return values


def _rows(
    disclosure: Disclosure, ids: list[int], part: str = "", across: str = "", *, ranked: bool = True
) -> list[Row]:
    stored = StoredResult.objects.select_related("submission__team").only(*ROW_FIELDS).in_bulk(ids)
    ranks = disclosure.ranks([row.sort_key for row in stored.values()]) if ranked else {}
    values = _metric_values(disclosure, stored, part, across)
    # They come from tests on all the trials, and may contradict a slice.
    intervals = _intervals(disclosure) if ranked and not part else {}
    public_ranks = _public_ranks(disclosure) if ranked else {}
    teams = [row.submission.team_id for row in stored.values()]
    affiliated = affiliations(teams) if ranked and disclosure.protocol.dataset.asks_affiliation else {}
    rows = []
    for row in (stored[key] for key in ids if key in stored):
        submission = row.submission
        rows.append(
            Row(
                rank=ranks.get(row.sort_key),
                submission=submission.id,
                name=submission.name,
                team=submission.team.name,
                setting=submission.setting,
                paper_url=submission.paper_url,
                code_url=submission.code_url,
                submitted_at=row.submitted_at,
                attempts=row.attempts,
                metric_values=values.get(row.id, {}),
                outdated=bool(row.gap),
                interval=intervals.get(row.id),
                public_rank=public_ranks.get(submission.team_id),
                affiliation=affiliated.get(submission.team_id, ""),
            )
        )
    return rows


def _intervals(disclosure: Disclosure) -> dict[int, RankInterval]:
    if not disclosure.shows_metrics:
        return {}
    rows = list(disclosure.board().values_list("id", "sort_key", "format")[:COMPARED_ROWS])
    keys: dict[int, Any] = {row: key for row, key, _ in rows}

    def compute() -> dict[int, RankInterval]:
        sampling_errors = disclosure.sampling_errors(keys)
        tested = [row for row in keys if row in sampling_errors]
        higher_is_better = disclosure.primary.higher_is_better
        points = [-keys[row] if higher_is_better else keys[row] for row in tested]
        intervals = rank_intervals(
            points, [sampling_errors[row] for row in tested], higher_is_better=higher_is_better
        )
        # A row that cannot be tested might rank above any other.
        untested, has_leader = len(keys) - len(tested), rows[0][0] in sampling_errors
        return {
            row: RankInterval(each.low, each.high + untested, each.level_with_leader and has_leader)
            for row, each in zip(tested, intervals, strict=True)
            if each
        }

    return remember(("intervals", disclosure.key, rows), compute) if rows else {}


def _public_ranks(disclosure: Disclosure) -> dict[int, int]:
    if disclosure.split != Split.PRIVATE:
        return {}
    public = disclose(disclosure.protocol, Split.PUBLIC)
    keys = dict(public.board().values_list("submission__team", "sort_key"))
    ranks = public.ranks(keys.values())
    return {team: ranks[key] for team, key in keys.items()}


@dataclass(frozen=True)
class Leader:
    submission: UUID
    name: str
    team: str
    value: MetricValue
    # The rows of its board.
    count: int


def leader_of(disclosure: Disclosure) -> Leader | None:
    """The first row and the count, without the cost of a whole page."""

    def read() -> list[Leader]:
        board = disclosure.board()
        return [
            Leader(
                row.submission.id,
                row.submission.name,
                row.submission.team.name,
                disclosure.metric_values(row)[disclosure.primary.key],
                board.count(),
            )
            for row in board.select_related("submission__team").only(*ROW_FIELDS)[:1]
        ]

    return next(iter(remember(("leader", disclosure.key, disclosure.protocol.revision), read)), None)


def reported_on(disclosure: Disclosure, query: Query, sort: Metric) -> list[ReportedRow]:
    """Papers' own values, in the board's order. They have no slices and no training setting."""
    if query.slice or query.setting:
        return []
    found = [row for row in disclosure.protocol.reported.all() if query.q.casefold() in row.name.casefold()]

    def place(row: ReportedResult, metric: Metric) -> tuple[bool, float]:
        value = row.metrics.get(metric.key, 0)
        return metric.key not in row.metrics, -value if metric.higher_is_better else value

    found.sort(key=lambda row: (place(row, sort), place(row, disclosure.primary)))
    return [
        ReportedRow(
            row.name,
            row.citation,
            row.url,
            row.note,
            {key: MetricValue(value) for key, value in row.metrics.items()},
        )
        for row in found
    ]
