"""What may be shown of a suite: for each column, what that protocol's own board shows."""

from dataclasses import dataclass
from functools import cached_property
from typing import cast

from django.db.models import Prefetch, QuerySet
from django.shortcuts import get_object_or_404

from benchmark.accounts.models import Viewer
from benchmark.declared_fields import DeclaredField
from benchmark.errors.refusals import Refused
from benchmark.models import Protocol, Suite, SuiteColumn
from evaluation.models import Split
from evaluation.results.disclosure import Disclosure, disclose
from evaluation.suites.columns import MIXED, headings_of, protocol_of, splits_of
from facebench.scoring.metric import Metric
from facebench.scoring.suites import Column, RankBy, Ranking
from facebench.tables.problems import Rejected


@dataclass(frozen=True)
class Part:
    """One column, as it may be shown now."""

    column_id: int
    disclosure: Disclosure
    column: Column
    # The suite asks for another metric, which the protocol's board does not show now.
    stands_in: bool

    @property
    def protocol(self) -> Protocol:
        return self.disclosure.protocol

    @property
    def metric(self) -> Metric:
        return self.column.metric


@dataclass(frozen=True)
class SuiteDisclosure:
    suite: Suite
    parts: list[Part]
    # All that could be asked for, the default first.
    splits: list[str]

    @property
    def split(self) -> str:
        return self.parts[0].disclosure.split

    @property
    def sealed(self) -> bool:
        return self.split != Split.ALL

    @property
    def decimals(self) -> int | None:
        return self.parts[0].disclosure.decimals

    @property
    def spans_datasets(self) -> bool:
        return len({part.protocol.dataset_id for part in self.parts}) > 1

    @cached_property
    def fields(self) -> list[DeclaredField]:
        return self.suite.fields

    @cached_property
    def key(self) -> tuple[object, ...]:
        """Names all that the board depends on, for caches."""
        revisions = [(part.disclosure.key, part.protocol.revision) for part in self.parts]
        return self.suite.id, self.suite.revision, revisions

    @cached_property
    def ranking(self) -> Ranking:
        """By Borda's count where the columns that can be shown now have no mean."""
        columns = tuple(part.column for part in self.parts)
        try:
            return Ranking(columns, cast(RankBy, self.suite.rank_by))
        except Rejected:
            return Ranking(columns, "borda")

    @property
    def notes(self) -> list[str]:
        """Where the board differs from what the suite asks for."""
        notes = list({why for part in self.parts if (why := part.disclosure.why_no_values)})
        if names := [part.column.name for part in self.parts if part.stands_in]:
            notes.append(
                f"The suite's own metric cannot be shown on this split of {', '.join(names)}, "
                "so the metric of the protocol's board stands in."
            )
        if self.ranking.rank_by != self.suite.rank_by:
            notes.append("These columns differ in direction or scale, so the Borda count ranks them for now.")
        return notes


def disclose_suite(suite: Suite, split: str | None = None) -> SuiteDisclosure:
    """The same for every viewer who may see the suite."""
    columns = list(suite.columns.all())
    splits = splits_of(list(map(protocol_of, columns)))
    if not splits:
        raise Refused(f"{MIXED} This one no longer is, so its organiser must edit it.")
    if split and split not in splits:
        raise Refused(f"That split cannot be shown now. Choose {' or '.join(splits)}.")
    parts = []
    for column, heading in zip(columns, headings_of(columns), strict=True):
        disclosure = disclose(protocol_of(column), split or splits[0])
        asked = next((metric for metric in disclosure.metrics if metric.key == column.metric), None)
        shown = Column(heading, asked or disclosure.primary, column.weight, disclosure.truth.brief.scale)
        parts.append(Part(column.id, disclosure, shown, stands_in=bool(column.metric) and not asked))
    return SuiteDisclosure(suite, parts, splits)


def with_columns(suites: QuerySet[Suite]) -> QuerySet[Suite]:
    related = (f"protocol__{name}" for name in ("dataset", "phase", "truth"))
    columns = SuiteColumn.objects.select_related(*related).defer("protocol__dataset__facts")
    return suites.prefetch_related(Prefetch("columns", columns))


def find_suite(viewer: Viewer, slug: str, split: str | None = None) -> SuiteDisclosure:
    return disclose_suite(get_object_or_404(with_columns(Suite.objects.visible_to(viewer)), slug=slug), split)


def disclose_all(suites: QuerySet[Suite]) -> list[SuiteDisclosure]:
    """Those that have a board."""
    found = with_columns(suites)
    return [disclose_suite(each) for each in found if splits_of(list(map(protocol_of, each.columns.all())))]
