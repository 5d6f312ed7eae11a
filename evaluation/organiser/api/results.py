"""All the submissions to a protocol, and what they declare."""

from typing import Any
from uuid import UUID

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from benchmark.api.conventions import Plain
from benchmark.models import Dataset
from evaluation.api.by_key import DeclaredValues
from evaluation.api.serializers import MetricValueSerializer, SummarySerializer
from evaluation.models import Submission
from evaluation.organiser.api.access import TAGS, actor, given, organiser_call, refusals
from evaluation.organiser.results import Cell, Row, results_of
from evaluation.submissions.declaring import declarations, mend


class RankedValueSerializer(MetricValueSerializer):
    rank = serializers.IntegerField(allow_null=True, help_text="Set where it stands on that split's board.")


class ResultsRowSerializer(SummarySerializer):
    user = serializers.CharField(allow_null=True)
    state = serializers.CharField(
        help_text="Its status or, once scored, what keeps it out of the ranks: banned, suspended, hidden, "
        "withdrawn, private, incomplete or baseline."
    )
    final = serializers.BooleanField()
    hidden_reason = serializers.CharField(allow_blank=True)
    declared = serializers.DictField()
    splits = serializers.DictField(child=RankedValueSerializer(), help_text="The primary metric on each.")


class AllResultsSerializer(Plain):
    count = serializers.IntegerField()
    next = serializers.CharField(allow_null=True)
    previous = serializers.CharField(allow_null=True)
    primary = serializers.DictField(child=serializers.CharField(), help_text="The metric of each split.")
    results = ResultsRowSerializer(many=True)


class DeclaredSerializer(Plain):
    declared = DeclaredValues(required=True)


def _cell(cell: Cell) -> dict[str, Any]:
    return {"value": None, "rank": cell.rank} | (cell.value.to_json() if cell.value else {})


def _row(row: Row) -> dict[str, Any]:
    submission = row.submission
    return SummarySerializer(submission).data | {
        "user": submission.user and submission.user.username,
        "state": row.state,
        "final": submission.final,
        "hidden_reason": submission.hidden_reason,
        "declared": row.declared,
        "splits": {cell.disclosure.split: _cell(cell) for cell in row.cells},
    }


@extend_schema(
    parameters=[
        OpenApiParameter(
            "sort",
            description="A split (best first), `name`, `team` or `uploaded`. A minus before it turns the "
            "order round. Default: `-uploaded`.",
        ),
        OpenApiParameter("ranked", bool, description="Only those that stand on a board."),
        OpenApiParameter("page", int),
    ],
    responses={200: AllResultsSerializer, **refusals()},
    tags=TAGS,
)
@organiser_call("GET")
def results(request: Request, dataset: Dataset, protocol: str) -> Response:
    """Every submission with its value and rank on each split, the private too. 100 to a page."""
    shown = results_of(
        get_object_or_404(dataset.protocols, slug=protocol), actor(request), request.query_params
    )
    page, address = shown.page, request.build_absolute_uri()
    return Response(
        {
            "count": page.paginator.count,
            "next": replace_query_param(address, "page", page.number + 1) if page.has_next() else None,
            "previous": replace_query_param(address, "page", page.number - 1)
            if page.has_previous()
            else None,
            "primary": {each.split: each.primary.key for each in shown.disclosures},
            "results": list(map(_row, shown.rows)),
        }
    )


@extend_schema(request=DeclaredSerializer, responses={200: DeclaredSerializer, **refusals()}, tags=TAGS)
@organiser_call("PATCH")
def declared(request: Request, dataset: Dataset, id: UUID) -> Response:
    """Change what a submission declares, also after the close. Null takes a value out. It is logged."""
    submission = get_object_or_404(Submission, protocol__dataset=dataset, check_only=False, id=id)
    mend(submission, given(request, DeclaredSerializer)["declared"], organiser=actor(request))
    return Response({"declared": {field.key: value for field, value in declarations(submission)}})
