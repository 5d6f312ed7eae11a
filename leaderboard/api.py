"""The REST API for boards and comparisons."""

from dataclasses import asdict
from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from benchmark.rest import Plain, errors
from benchmark.views import find_protocol
from evaluation.api.shapes import FigureSerializer, interval
from evaluation.api.submissions import SPLIT
from evaluation.disclosure import disclose
from evaluation.models import Setting, Split
from evaluation.scoring.result import figures_to_json
from leaderboard.board import Row, board_of, parse_query, reported_on
from leaderboard.caching import same_for_visitors
from leaderboard.comparing import find_pair


class RowSerializer(Plain):
    rank = serializers.IntegerField(help_text="By the primary metric, whatever the order, slice or filter.")
    rank_interval = serializers.ListField(child=serializers.IntegerField(), allow_null=True)
    level_with_leader = serializers.BooleanField(allow_null=True)
    public_rank = serializers.IntegerField(allow_null=True, help_text="After a reveal.")
    name = serializers.CharField()
    team = serializers.CharField()
    submission = serializers.UUIDField()
    submitted_at = serializers.DateTimeField()
    attempts = serializers.IntegerField()
    setting = serializers.CharField()
    paper_url = serializers.CharField()
    code_url = serializers.CharField()
    metrics = serializers.DictField(child=FigureSerializer())


class ReportedSerializer(Plain):
    name = serializers.CharField()
    citation = serializers.CharField()
    url = serializers.CharField()
    note = serializers.CharField()
    metrics = serializers.DictField(child=FigureSerializer())


class BoardSerializer(Plain):
    count = serializers.IntegerField()
    next = serializers.CharField(allow_null=True)
    previous = serializers.CharField(allow_null=True)
    split = serializers.ChoiceField(Split.values)
    primary = serializers.CharField()
    results = RowSerializer(many=True)
    reported = ReportedSerializer(many=True, help_text="Figures from papers, which are never ranked.")


class DifferenceSerializer(Plain):
    difference = serializers.FloatField(allow_null=True)
    ci = interval(allow_null=True)
    p = serializers.FloatField(allow_null=True)
    reason = serializers.CharField(allow_null=True)


class SliceDifferenceSerializer(Plain):
    by = serializers.CharField()
    value = serializers.CharField()
    trials = serializers.IntegerField()
    metrics = serializers.DictField(child=DifferenceSerializer())


class ComparisonSerializer(Plain):
    verdict = serializers.CharField()
    metrics = serializers.DictField(child=DifferenceSerializer())
    slices = SliceDifferenceSerializer(many=True)


def _row(row: Row) -> dict[str, Any]:
    fields = vars(row).copy()
    ranks, figures = fields.pop("interval"), fields.pop("figures")
    return fields | {
        "metrics": figures_to_json(figures),
        "rank_interval": ranks and [ranks.low, ranks.high],
        "level_with_leader": ranks and ranks.level_with_leader,
    }


@same_for_visitors
@extend_schema(
    parameters=[
        OpenApiParameter("sort", description="A metric's key."),
        OpenApiParameter("slice", description="Such as `level=2`."),
        OpenApiParameter("setting", enum=Setting.values),
        OpenApiParameter("q", description="Part of a method's or a team's name."),
        OpenApiParameter("page", OpenApiTypes.INT),
        SPLIT,
    ],
    responses={200: BoardSerializer, **errors(e403="That split is not revealed.")},
    tags=["leaderboards"],
)
@api_view()
def leaderboard(request: Request, /, **slugs: str) -> Response:
    """The board, 50 rows to a page."""
    disclosure = disclose(find_protocol(request.user, **slugs), request.query_params.get("split"))
    query = parse_query(request.query_params)
    board, page = board_of(disclosure, query), query.page or 1
    address = request.build_absolute_uri()
    reported = [
        {
            "name": row.name,
            "citation": row.citation,
            "url": row.url,
            "note": row.note,
            "metrics": figures_to_json(row.figures),
        }
        for row in reported_on(disclosure, query)
    ]
    return Response(
        {
            "count": board.count,
            "next": replace_query_param(address, "page", page + 1) if board.has_next else None,
            "previous": replace_query_param(address, "page", page - 1) if page > 1 else None,
            "split": disclosure.split,
            "primary": disclosure.primary.key,
            "results": list(map(_row, board.rows)),
            "reported": reported,
        }
    )


@extend_schema(
    parameters=[OpenApiParameter(name, OpenApiTypes.UUID, required=True) for name in "ab"],
    responses={200: ComparisonSerializer, **errors(e403="The protocol is sealed, and not revealed.")},
    tags=["leaderboards"],
)
@api_view()
def compare(request: Request) -> Response:
    """Submission a minus submission b, paired on the same trials."""
    pair = find_pair(request.user, request.query_params)
    return Response({"verdict": pair.verdict(), **asdict(pair.comparison())})
