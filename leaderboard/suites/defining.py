"""Makes, changes and deletes suites, for the organiser's pages and the command alike."""

from collections.abc import Sequence
from typing import cast

from django.db import transaction
from django.db.models import F, Q, QuerySet

from benchmark.accounts.models import User
from benchmark.models import Protocol, Suite, SuiteColumn
from facebench.scoring.metric import Metric
from facebench.scoring.suites import Column, RankBy, Ranking
from facebench.tables.problems import Problem, Rejected, quoted
from leaderboard.suites.disclosure import MIXED, headings_of, protocol_of, splits_of

MOST_COLUMNS = 30
LEAST_WEIGHT, MOST_WEIGHT = 0.001, 1000


def protocols_for(user: User) -> QuerySet[Protocol]:
    """Those that the user may put in a suite. A contest is for its own organisers to rank."""
    allowed = Q(dataset__in=user.organises.all())
    if user.is_organiser:
        allowed |= Q(truth__sealed=False)
    return Protocol.objects.visible_to(user).filter(allowed)


def metrics_for(protocol: Protocol) -> list[Metric]:
    """Those that a column can show."""
    truth = protocol.truth
    return [metric for metric in truth.task.metrics if metric.key in (*truth.rankable, truth.primary)]


def check(columns: Sequence[SuiteColumn], rank_by: str) -> None:
    """Raises Rejected unless these columns can be ranked that way."""
    protocols = list(map(protocol_of, columns))
    if len(columns) > MOST_COLUMNS:
        raise Rejected(Problem(f"A suite has at most {MOST_COLUMNS} protocols."))
    if twice := next((each for each in protocols if protocols.count(each) > 1), None):
        raise Rejected(Problem(f"{twice} is named twice. A suite has one column for each protocol."))
    if not splits_of(protocols):
        sealed = next(each for each in protocols if each.sealed)
        other = next(each for each in protocols if not each.sealed and not each.revealed_at)
        raise Rejected(Problem(f"{MIXED} {sealed} is sealed, and {other} is open."))
    given = [column.heading for column in columns if column.heading]
    if repeated := next((each for each in given if given.count(each) > 1), None):
        raise Rejected(Problem(f"Two columns have the heading {quoted(repeated)}."))
    Ranking(tuple(map(_column, columns, headings_of(columns))), cast(RankBy, rank_by))


def _column(column: SuiteColumn, heading: str) -> Column:
    protocol = protocol_of(column)
    offered = {metric.key: metric for metric in metrics_for(protocol)}
    if not (metric := offered.get(column.metric or protocol.truth.primary)):
        message = f"{quoted(column.metric)} cannot rank {protocol}. Choose from {', '.join(offered)}."
        raise Rejected(Problem(message))
    if not LEAST_WEIGHT <= column.weight <= MOST_WEIGHT:
        raise Rejected(Problem(f"The weight of {protocol} must be from {LEAST_WEIGHT} to {MOST_WEIGHT}."))
    return Column(heading, metric, column.weight, protocol.truth.brief.scale)


@transaction.atomic
def save_suite(suite: Suite, columns: Sequence[SuiteColumn], actor: User | None) -> None:
    """The columns, in this order, replace the suite's. Lock a stored suite's row before reading it."""
    check(columns, suite.rank_by)
    before = described(suite) if suite.pk else ""
    suite.save()
    suite.columns.exclude(protocol__in=[column.protocol for column in columns]).delete()
    for place, column in enumerate(columns, 1):
        fields = {"place": place, "heading": column.heading, "metric": column.metric, "weight": column.weight}
        suite.columns.update_or_create(protocol=column.protocol, defaults=fields)
    Suite.objects.filter(id=suite.id).update(revision=F("revision") + 1)
    if (now := described(suite)) != before:
        _log(suite, actor, f"Suite {now}")


@transaction.atomic
def delete_suite(suite: Suite, actor: User | None) -> None:
    _log(suite, actor, f"Deleted the suite {described(suite)}")
    suite.delete()


def described(suite: Suite) -> str:
    """As it is stored, in one line."""

    def words(column: SuiteColumn) -> str:
        metric = f":{column.metric}" if column.metric else ""
        weight = f" (weight {column.weight:g})" if column.weight != 1 else ""
        return f"{column.protocol or 'a deleted protocol'}{metric}{weight}"

    stored = Suite.objects.get(id=suite.id)
    columns = stored.columns.select_related("protocol__dataset")
    return f"{stored.slug}: {', '.join(map(words, columns))}; ranked by {stored.rank_by}"


def _log(suite: Suite, actor: User | None, action: str) -> None:
    """Only for a suite within one dataset, whose organisers may not be able to see another."""
    columns = SuiteColumn.objects.filter(suite=suite).select_related("protocol__dataset")
    datasets = {column.protocol and column.protocol.dataset for column in columns}
    if len(datasets) == 1 and (dataset := datasets.pop()):
        dataset.log(actor, action)
