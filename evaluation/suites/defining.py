"""Makes, changes and deletes suites, for the organiser's pages and the command alike."""

from collections.abc import Sequence
from typing import cast

from django.db import transaction
from django.db.models import F, Q, QuerySet

from benchmark.accounts.models import User
from benchmark.declared_fields import DeclaredField
from benchmark.models import Protocol, Suite, SuiteColumn
from evaluation.suites.columns import MIXED, headings_of, protocol_of, splits_of
from facebench.scoring.metric import Metric
from facebench.scoring.suites import Column, RankBy, Ranking
from facebench.tables.problems import Problem, Rejected, quoted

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
    truth = protocol.latest_truth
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
    if not (metric := offered.get(column.metric or protocol.latest_truth.primary)):
        message = f"{quoted(column.metric)} cannot rank {protocol}. Choose from {', '.join(offered)}."
        raise Rejected(Problem(message))
    if not LEAST_WEIGHT <= column.weight <= MOST_WEIGHT:
        raise Rejected(Problem(f"The weight of {protocol} must be from {LEAST_WEIGHT} to {MOST_WEIGHT}."))
    return Column(heading, metric, column.weight, protocol.latest_truth.brief.scale)


def check_fields(
    suite: Suite, columns: Sequence[SuiteColumn], fields: Sequence[DeclaredField], actor: User | None
) -> None:
    """Raises Rejected unless a suite of these columns may ask for these fields."""
    if not fields:
        return
    for what, names in ("key", [each.key for each in fields]), ("title", [each.title for each in fields]):
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise Rejected(Problem(f"Two fields have the {what} {quoted(twice)}."))
    protocols = list(map(protocol_of, columns))
    dataset = protocols[0].dataset
    if any(each.dataset_id != dataset.id for each in protocols):
        raise Rejected(Problem("Only a suite within one dataset can ask its entrants to declare fields."))
    # A required field holds every upload to these protocols back.
    if actor and not dataset.is_organised_by(actor):
        raise Rejected(Problem(f"Only the organisers of {dataset.slug} can ask its entrants for fields."))
    types = {field.key: field.type for field in fields}
    for other in Suite.objects.filter(columns__protocol__in=protocols).exclude(slug=suite.slug):
        for field in other.fields:
            if types.get(field.key, field.type) != field.type:
                message = (
                    f"The suite {other.slug} shares a protocol with this one, and asks for "
                    f"{quoted(field.key)} as a {field.type}. Use the same type, or another key."
                )
                raise Rejected(Problem(message))


@transaction.atomic
def save_suite(
    suite: Suite,
    columns: Sequence[SuiteColumn],
    actor: User | None,
    fields: Sequence[DeclaredField] | None = None,
) -> None:
    """The columns and any fields, in this order, replace the suite's.

    Lock a stored suite's row before reading it.
    """
    fields = suite.fields if fields is None else fields
    check(columns, suite.rank_by)
    check_fields(suite, columns, fields, actor)
    before = described(suite) if suite.pk else ""
    suite.declared_fields = [field.to_json() for field in fields]
    suite.save()
    suite.columns.exclude(protocol__in=[column.protocol for column in columns]).delete()
    for place, column in enumerate(columns, 1):
        details = {
            "place": place,
            "heading": column.heading,
            "metric": column.metric,
            "weight": column.weight,
        }
        suite.columns.update_or_create(protocol=column.protocol, defaults=details)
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
    asks = f"; asks for {', '.join(map(_field_in_words, stored.fields))}" if stored.fields else ""
    return f"{stored.slug}: {', '.join(map(words, columns))}; ranked by {stored.rank_by}{asks}"


def _field_in_words(field: DeclaredField) -> str:
    kind = " or ".join(map(quoted, field.choices)) or field.type
    return f"{field.key} ({quoted(field.title)}, {kind}{', required' if field.required else ''})"


def _log(suite: Suite, actor: User | None, action: str) -> None:
    """Only for a suite within one dataset, whose organisers may not be able to see another."""
    columns = SuiteColumn.objects.filter(suite=suite).select_related("protocol__dataset")
    datasets = {column.protocol and column.protocol.dataset for column in columns}
    if len(datasets) == 1 and (dataset := datasets.pop()):
        dataset.log(actor, action)
