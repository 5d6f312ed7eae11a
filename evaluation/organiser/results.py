"""All the submissions to a protocol, with their values and ranks on every split, for its organisers."""

from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

from django import forms
from django.core.paginator import Page, Paginator
from django.db.models import F, OuterRef, Q, Subquery
from django.db.models.functions import Lower
from django.http import QueryDict

from benchmark.accounts.models import User
from benchmark.declared_fields import Declared, DeclaredField
from benchmark.errors.refusals import Refused
from benchmark.forms import cleaned
from benchmark.models import Protocol
from evaluation.models import Split, Status, Submission, Submissions
from evaluation.results.disclosure import Disclosure, disclose
from evaluation.submissions.answers import shown_splits
from evaluation.submissions.declaring import fields_of
from facebench.scoring.result import MetricValue

PAGE_SIZE = 100
# Beside the splits. A minus before any of them turns the order round.
SORTS: dict[str, Any] = {"name": Lower("name"), "team": Lower("team__name"), "uploaded": F("created_at")}
NEWEST_FIRST = "-uploaded"


class ResultsQuery(forms.Form):
    sort = forms.CharField(required=False)
    ranked = forms.BooleanField(required=False)
    page = forms.IntegerField(required=False, min_value=1, max_value=1_000_000)


@dataclass(frozen=True)
class Cell:
    disclosure: Disclosure
    value: MetricValue | None = None
    # Only for the submission that stands for its row on that split's board.
    rank: int | None = None


@dataclass(frozen=True)
class Row:
    submission: Submission
    cells: list[Cell]
    declared: dict[str, Declared | None]

    @property
    def state(self) -> str:
        """Its status or, once it is scored, the first thing that keeps it out of the ranks."""
        submission = self.submission
        if submission.status != Status.SCORED:
            return "left out" if submission.left_out else submission.status
        states = {
            "banned": submission.team.ban_reason,
            "suspended": submission.team.suspended,
            "hidden": submission.hidden_reason,
            "withdrawn": submission.withdrawn,
            "private": submission.private,
            "incomplete": not submission.complete,
            "baseline": submission.baseline,
        }
        return next((state for state, holds in states.items() if holds), submission.status)


@dataclass(frozen=True)
class Results:
    disclosures: list[Disclosure]
    fields: list[DeclaredField]
    sort: str
    only_ranked: bool
    page: "Page[Submission]"
    rows: list[Row]


def results_of(protocol: Protocol, organiser: User, parameters: QueryDict) -> Results:
    query = cleaned(ResultsQuery(parameters))
    disclosures = [disclose(protocol, split, organiser=organiser) for split in shown_splits(protocol)]
    sort = query["sort"] or NEWEST_FIRST
    # The split that sorts comes first, and else the one that decides.
    order = [sort.removeprefix("-"), Split.ALL, Split.PRIVATE, Split.PUBLIC]
    disclosures.sort(key=lambda shown: order.index(shown.split))
    found = protocol.submissions.filter(check_only=False).select_related("team", "user")
    if query["ranked"]:
        boards = (("id__in", shown.board().values("submission")) for shown in disclosures)
        found = found.filter(Q(*boards, _connector=Q.OR))
    page = Paginator(_sorted(found, sort, disclosures), PAGE_SIZE).get_page(query["page"])
    columns, fields = [_cells(shown, list(page)) for shown in disclosures], fields_of(protocol)
    rows = [
        Row(each, cells, {field.key: field.read(each.declared) for field in fields})
        for each, *cells in zip(page, *columns, strict=True)
    ]
    return Results(disclosures, fields, sort, query["ranked"], page, rows)


def _sorted(found: Submissions, sort: str, disclosures: list[Disclosure]) -> Submissions:
    keys = SORTS | {
        shown.split: Subquery(shown.stored().filter(submission=OuterRef("id")).values("sort_key"))
        for shown in disclosures
    }
    if (key := keys.get(sort.removeprefix("-"))) is None:
        message = f"These results have no such sort. Choose from {', '.join(keys)}."
        raise Refused(message, status=HTTPStatus.BAD_REQUEST)
    return found.order_by((key.desc if sort[0] == "-" else key.asc)(nulls_last=True), "created_at", "id")


def _cells(shown: Disclosure, submissions: list[Submission]) -> list[Cell]:
    found = shown.stored().filter(submission__in=submissions)
    rows = shown.values_of(shown.primary, found, "submission", "sort_key", "best")
    ranks = shown.ranks([key for _, _, key, best in rows if best])
    cells = {row: Cell(shown, value, ranks[key] if best else None) for value, row, key, best in rows}
    return [cells.get(each.id, Cell(shown)) for each in submissions]
