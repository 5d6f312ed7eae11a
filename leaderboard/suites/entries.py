"""Which result stands in each cell of a suite's table."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from evaluation.models import ContestEntry
from facebench.metrics.estimate import Floats, Ints
from facebench.scoring.result import MetricValue
from facebench.scoring.suites import as_numbers
from leaderboard.boards.caching import remember_latest
from leaderboard.suites.disclosure import Part, SuiteDisclosure

ABSENT = -1
_FIELDS = (
    *("id", "format", "gap", "submitted_at", "submission"),
    *(f"submission__{name}" for name in ("team", "user", "team__name", "name", "setting")),
)


class Entries(NamedTuple):
    """One column's candidates, earliest first. A list for each field is far quicker to cache than rows."""

    results: Sequence[int]
    formats: Sequence[int]
    gaps: Sequence[str]
    times: Floats
    submissions: Sequence[str]
    teams: Sequence[int]
    accounts: Sequence[int | None]
    team_names: Sequence[str]
    names: Sequence[str]
    settings: Sequence[str]
    # Each value with its interval's ends, or NaN.
    numbers: Floats
    standard_errors: Sequence[float | None]
    weak: Sequence[bool]
    # On a sealed protocol: each team with each account that made one of its entries.
    uploaders: Sequence[tuple[int, int]]

    def metric_value(self, place: int) -> MetricValue | None:
        value, low, high = self.numbers[place].tolist()
        if math.isnan(value):
            return None
        ci = None if math.isnan(low) else (low, high)
        return MetricValue(value, se=self.standard_errors[place], ci=ci, weak=self.weak[place])


class Table(NamedTuple):
    columns: list[Entries]
    # For each row, earliest first, and each column: the place in that column's entries, or ABSENT.
    places: Ints

    def numbers(self) -> Floats:
        nothing = np.full((1, 3), np.nan)
        padded = (np.concatenate([column.numbers, nothing]) for column in self.columns)
        return np.stack([each[places] for each, places in zip(padded, self.places.T, strict=True)], axis=1)

    def cells(self, row: int) -> list[tuple[Entries, int]]:
        """Those that hold a result."""
        cells = zip(self.columns, self.places[row].tolist(), strict=True)
        return [(column, place) for column, place in cells if place != ABSENT]


def table_of(shown: SuiteDisclosure) -> Table:
    columns = list(map(_entries, shown.parts))
    rows = _by_team(shown, columns) if shown.sealed else _by_method(shown, columns)
    places = np.array(list(rows), np.int64).reshape(-1, len(columns))
    times = [np.append(column.times, 0)[each] for column, each in zip(columns, places.T, strict=True)]
    return Table(columns, places[np.max(times, axis=0).argsort(kind="stable")])


def _entries(part: Part) -> Entries:
    """Kept for each protocol, so that a new result has only its own column read again."""
    key = "suite column", part.disclosure.key, part.metric.key
    return remember_latest(key, part.protocol.revision, lambda: _read(part))


def _read(part: Part) -> Entries:
    disclosure, protocol = part.disclosure, part.protocol
    uploaders: list[Any] = []
    if disclosure.truth.sealed:
        found = disclosure.board()
        record = ContestEntry.objects.filter(submission__protocol=protocol, submission__user__isnull=False)
        uploaders = sorted(set(record.values_list("submission__team", "submission__user")))
    else:
        listed = protocol.submissions.listed(disclosure.truth)
        found = disclosure.stored().filter(submission__in=listed, sort_key__isnull=False)
    rows = disclosure.values_of(part.metric, found.order_by("submitted_at", "id"), *_FIELDS)
    values, results, formats, gaps, times, submissions, teams, accounts, team_names, names, settings = (
        zip(*rows, strict=True) if rows else [()] * (1 + len(_FIELDS))
    )
    return Entries(
        results=results,
        formats=formats,
        gaps=gaps,
        times=np.array([each.timestamp() for each in times]),
        submissions=list(map(str, submissions)),
        teams=teams,
        accounts=accounts,
        team_names=team_names,
        names=names,
        settings=settings,
        numbers=as_numbers(values),
        standard_errors=[each.se for each in values],
        weak=[each.weak for each in values],
        uploaders=uploaders,
    )


def _by_method(shown: SuiteDisclosure, columns: list[Entries]) -> Iterable[list[int]]:
    """The latest result of each method, under each training setting.

    A protocol that asks for no setting fills the method's row of every setting.
    """
    rows: dict[tuple[int, str, str], list[int]] = defaultdict(lambda: [ABSENT] * len(columns))
    for number, column in enumerate(columns):
        owners = column.teams
        if shown.spans_datasets:
            owners = [account or -team for account, team in zip(column.accounts, owners, strict=True)]
        for place, key in enumerate(zip(owners, column.names, column.settings, strict=True)):
            rows[key][number] = place
    shared = set()
    for (owner, name, setting), places in rows.items():
        if setting and (without := rows.get(key := (owner, name, ""))):
            places[:] = map(max, places, without)
            shared.add(key)
    return (places for key, places in rows.items() if key not in shared)


def _by_team(shown: SuiteDisclosure, columns: list[Entries]) -> Iterable[list[int]]:
    """Each board's own entry."""
    leads = _linked_teams(shown, columns) if shown.spans_datasets else {}
    rows: dict[int, list[int]] = defaultdict(lambda: [ABSENT] * len(columns))
    for number, column in enumerate(columns):
        for place, team in enumerate(column.teams):
            rows[leads.get(team, team)][number] = place
    return rows.values()


def _linked_teams(shown: SuiteDisclosure, columns: list[Entries]) -> dict[int, int]:
    """Each team's row, named by its first team. A row has at most one team of each dataset.

    Teams are linked by an account that made an entry for both. Unlike their members, that is frozen at the
    close.
    """
    accounts: dict[tuple[int, int], set[int]] = defaultdict(set)
    for part, column in zip(shown.parts, columns, strict=True):
        for team, account in column.uploaders:
            accounts[part.protocol.dataset_id, team].add(account)
    leads: dict[int, int] = {}
    rows_of: dict[int, set[int]] = defaultdict(set)
    taken: set[tuple[int, int]] = set()
    for (dataset, team), own in sorted(accounts.items()):
        free = (lead for account in own for lead in rows_of[account] if (lead, dataset) not in taken)
        lead = leads[team] = min(free, default=team)
        taken.add((lead, dataset))
        for account in own:
            rows_of[account].add(lead)
    return leads
