"""Which result stands in each cell of a suite's table."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt
from django.db.models import QuerySet

from benchmark.declared_fields import Declared
from evaluation.models import ContestEntry, StoredResult, Submission
from evaluation.results.baselines import baselines_on
from facebench.metrics.estimate import Floats, Ints
from facebench.scoring.result import MetricValue
from facebench.scoring.suites import as_numbers
from leaderboard.boards.caching import remember_latest
from leaderboard.suites.disclosure import Part, SuiteDisclosure

ABSENT = -1
# Above this many new results, one pass over the column is quicker than looking each up.
FEW_NEW = 200
# A result's values change only with one of these.
_VERSION = "id", "format", "gap"
_NAMES = [f"submission__{name}" for name in ("team", "user", "team__name", "name", "setting")]
# What a result says: `numbers` are its value and its interval's ends. NaN stands for none.
FIXED = np.dtype([("numbers", "3f8"), ("se", "f8"), ("weak", "?"), ("time", "f8"), ("submission", "S36")])


class Entries(NamedTuple):
    """One column's candidates, earliest first. A list for each field is far quicker to cache than rows."""

    results: Sequence[int]
    formats: Sequence[int]
    gaps: Sequence[str]
    teams: Sequence[int]
    accounts: Sequence[int | None]
    team_names: Sequence[str]
    names: Sequence[str]
    settings: Sequence[str]
    # Empty where the suite asks for no field.
    declared: Sequence[dict[str, Declared]]
    # A record of FIXED for each.
    fixed: npt.NDArray[np.void]
    # On a sealed protocol: each team with each account that made one of its entries.
    uploaders: Sequence[tuple[int, int]]

    def metric_value(self, place: int) -> MetricValue | None:
        numbers, se, weak, _, _ = self.fixed[place].item()
        value, low, high = numbers.tolist()
        if math.isnan(value):
            return None
        ci = None if math.isnan(low) else (low, high)
        return MetricValue(value, se=None if math.isnan(se) else se, ci=ci, weak=weak)

    def submission(self, place: int) -> str:
        return str(self.fixed["submission"][place].decode())


class Table(NamedTuple):
    columns: list[Entries]
    # For each row, earliest first, and each column: the place in that column's entries, or ABSENT.
    places: Ints

    def numbers(self) -> Floats:
        nothing = np.full((1, 3), np.nan)
        padded = (np.concatenate([column.fixed["numbers"], nothing]) for column in self.columns)
        return np.stack([each[places] for each, places in zip(padded, self.places.T, strict=True)], axis=1)

    def cells(self, row: int) -> list[tuple[Entries, int]]:
        """Those that hold a result."""
        cells = zip(self.columns, self.places[row].tolist(), strict=True)
        return [(column, place) for column, place in cells if place != ABSENT]

    def declared(self, row: int) -> list[dict[str, Declared]]:
        return [column.declared[place] for column, place in self.cells(row)]


def table_of(shown: SuiteDisclosure) -> Table:
    columns = [_entries(part, declared=bool(shown.fields)) for part in shown.parts]
    return _table(columns, _by_team(shown, columns) if shown.sealed else _by_method(shown, columns))


def baselines_of(shown: SuiteDisclosure) -> Table | None:
    """A row for each name, on a sealed suite too."""
    protocols = [part.protocol.id for part in shown.parts]
    if not Submission.objects.filter(protocol__in=protocols, baseline=True).exists():
        return None
    columns = [_entries(part, declared=bool(shown.fields), baselines=True) for part in shown.parts]
    return _table(columns, _by_method(shown, columns))


def _table(columns: list[Entries], rows: Iterable[list[int]]) -> Table:
    places = np.array(list(rows), np.int64).reshape(-1, len(columns))
    times = [np.append(column.fixed["time"], 0)[each] for column, each in zip(columns, places.T, strict=True)]
    return Table(columns, places[np.max(times, axis=0).argsort(kind="stable")])


def _entries(part: Part, *, declared: bool, baselines: bool = False) -> Entries:
    """Kept for each protocol, so that a new result has only its own column's names read again."""

    def read(earlier: Entries | None) -> Entries:
        if baselines:
            return _read(part, baselines_on(part.disclosure), earlier, declared=declared)
        return _read(part, _ranked(part), earlier, declared=declared)._replace(uploaders=_uploaders(part))

    key = "suite column", part.disclosure.key, part.metric.key, declared, baselines
    return remember_latest(key, part.protocol.revision, read)


def _ranked(part: Part) -> QuerySet[StoredResult]:
    disclosure = part.disclosure
    if disclosure.truth.sealed:
        return disclosure.board()
    listed = part.protocol.submissions.listed(disclosure.truth)
    return disclosure.stored().filter(submission__in=listed, sort_key__isnull=False)


def _uploaders(part: Part) -> list[Any]:
    if not part.disclosure.truth.sealed:
        return []
    record = ContestEntry.objects.filter(submission__protocol=part.protocol, submission__user__isnull=False)
    return sorted(set(record.values_list("submission__team", "submission__user")))


def _read(part: Part, found: QuerySet[StoredResult], earlier: Entries | None, *, declared: bool) -> Entries:
    disclosure, names = part.disclosure, [*_VERSION, *_NAMES, *["submission__declared"] * declared]
    rows = list(found.order_by("submitted_at", "id").values_list(*names))
    versions = zip(earlier.results, earlier.formats, earlier.gaps, strict=True) if earlier else []
    places = {version: place for place, version in enumerate(versions)}
    new = [row[0] for row in rows if row[:3] not in places]
    kept = earlier.fixed if earlier else np.empty(0, FIXED)
    unread = found if len(new) > FEW_NEW else disclosure.stored().filter(id__in=new)
    read = disclosure.values_of(part.metric, unread, *_VERSION, "submitted_at", "submission")
    places |= {row[1:4]: place for place, row in enumerate(read, len(kept))}
    # A result may have changed between the two queries, and then the revision has too.
    rows = [row for row in rows if row[:3] in places]
    fixed = np.concatenate([kept, _fixed(read)])[[places[row[:3]] for row in rows]]
    fields = list(zip(*rows, strict=True)) or [()] * len(names)
    return Entries._make([*fields, *[()] * (not declared), fixed, ()])


def _fixed(read: list[tuple[Any, ...]]) -> npt.NDArray[np.void]:
    fixed = np.empty(len(read), FIXED)
    fixed["numbers"] = as_numbers(value for value, *_ in read)
    fixed["se"] = [value.se for value, *_ in read]
    fixed["weak"] = [value.weak for value, *_ in read]
    fixed["time"] = [time.timestamp() for *_, time, _ in read]
    fixed["submission"] = [str(submission) for *_, submission in read]
    return fixed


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
