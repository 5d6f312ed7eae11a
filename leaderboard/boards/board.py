"""A protocol's board: its rows, ranked, sorted and filtered as the address asks."""

from dataclasses import dataclass
from datetime import datetime
from functools import partial
from http import HTTPStatus
from typing import Any
from uuid import UUID

from django.db.models import Q
from django.http import QueryDict

from benchmark.errors.refusals import Refused
from benchmark.forms import cleaned
from evaluation.models import Split, StoredResult
from evaluation.results.disclosure import Disclosure, disclose
from facebench.scoring.metric import Metric
from facebench.scoring.ranks import RankInterval, rank_intervals
from facebench.scoring.result import MetricValue, MetricValues
from leaderboard.boards.caching import remember
from leaderboard.forms import QueryForm

PAGE_SIZE = 50
# Rank intervals compare every two rows, so they stop here.
COMPARED_ROWS = 100
ROW_FIELDS = (
    *("sort_key", "submitted_at", "attempts", "metrics", "gap"),
    *(f"submission__{name}" for name in ("name", "team__name", "setting", "paper_url", "code_url")),
)


@dataclass(frozen=True)
class Query:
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
    # Always by the primary metric on the whole, whatever the order, slice or filter.
    rank: int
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

    @property
    def climb(self) -> int | None:
        return None if self.public_rank is None else self.public_rank - self.rank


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
    # Name and value of each slice that the board can be viewed by.
    slices: list[tuple[str, str]]
    has_next: bool = False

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
    slices = _slices(disclosure)
    part = _choose("slice", query.slice, {f"{by}={value}": (by, value) for by, value in slices})
    sort = (
        _choose("sort", query.sort, {metric.key: metric for metric in disclosure.metrics})
        or disclosure.primary
    )
    found = disclosure.board_by(sort, part)
    wanted = Q(setting=query.setting) if query.setting else Q()
    if query.q:
        wanted &= Q(name__icontains=query.q) | Q(team__name__icontains=query.q)
    if wanted:
        # One pass over the submissions, where a join would look each row's up.
        found = found.filter(submission__in=disclosure.protocol.submissions.filter(wanted))
    start = ((query.page or 1) - 1) * PAGE_SIZE
    ids = list(found.values_list("id", flat=True)[start : query.page and start + PAGE_SIZE])
    rows = _rows(disclosure, ids, part)
    valued = {
        key
        for row in rows
        for key, metric_value in row.metric_values.items()
        if metric_value.value is not None
    }
    metrics = [metric.on_slice if part else metric for metric in disclosure.metrics]
    columns = [
        metric
        for metric in metrics
        if metric in (sort, disclosure.primary) or (metric.headline and (metric.key in valued or not rows))
    ]
    count = found.count()
    return Board(rows, count, metrics, columns, sort, slices, has_next=start + len(ids) < count)


def _choose(parameter: str, given: str, offered: dict[str, Any]) -> Any:
    if given and given not in offered:
        choices = f"Choose from {', '.join(offered)}." if offered else "It offers none now."
        raise Refused(f"This board has no such {parameter}. {choices}", status=HTTPStatus.BAD_REQUEST)
    return offered.get(given)


def _slices(disclosure: Disclosure) -> list[tuple[str, str]]:
    found = disclosure.board().filter(gap="")
    leader = found.select_related("submission").defer("series", "sampling_error").first()
    return (
        [(part.by, part.value) for part in disclosure.result(leader, series=False).slices] if leader else []
    )


def _rows(disclosure: Disclosure, ids: list[int], part: tuple[str, str] | None) -> list[Row]:
    found = StoredResult.objects.select_related("submission__team")
    stored = found.only(*ROW_FIELDS, *(["details"] if part else [])).in_bulk(ids)
    ranks = disclosure.ranks([row.sort_key for row in stored.values()])
    intervals = _intervals(disclosure)
    public_ranks = _public_ranks(disclosure)
    rows = []
    for row in (stored[key] for key in ids if key in stored):
        submission = row.submission
        metric_values = disclosure.metric_values(row)
        if part:
            slices = disclosure.result(row, series=False).slices
            metric_values = next((entry.metrics for entry in slices if (entry.by, entry.value) == part), {})
        rows.append(
            Row(
                rank=ranks[row.sort_key],
                submission=submission.id,
                name=submission.name,
                team=submission.team.name,
                setting=submission.setting,
                paper_url=submission.paper_url,
                code_url=submission.code_url,
                submitted_at=row.submitted_at,
                attempts=row.attempts,
                metric_values=metric_values,
                outdated=bool(row.gap),
                interval=intervals.get(row.id),
                public_rank=public_ranks.get(submission.team_id),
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


def leader_of(disclosure: Disclosure) -> Board:
    """The first row and the count, without the cost of a whole page."""

    def build() -> Board:
        board = disclosure.board()
        rows = _rows(disclosure, list(board.values_list("id", flat=True)[:1]), None)
        return Board(rows, board.count(), disclosure.metrics, [disclosure.primary], disclosure.primary, [])

    return remember(("leader", disclosure.key, disclosure.protocol.revision), build)


def reported_on(disclosure: Disclosure, query: Query) -> list[ReportedRow]:
    """Papers' own values, best first. They have no slices and no training setting."""
    if query.slice or query.setting:
        return []
    primary = disclosure.primary
    found = [row for row in disclosure.protocol.reported.all() if query.q.casefold() in row.name.casefold()]
    sign = -1 if primary.higher_is_better else 1
    found.sort(key=lambda row: (primary.key not in row.metrics, sign * row.metrics.get(primary.key, 0)))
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
