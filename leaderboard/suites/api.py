"""The REST API for suites."""

from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from benchmark.api.conventions import Plain, errors
from benchmark.models import Suite
from evaluation.api.by_key import DeclaredFieldSerializer
from evaluation.api.serializers import MetricValueSerializer
from evaluation.api.submissions import SPLIT
from evaluation.models import Setting, Split
from facebench.scoring.result import MetricValue
from leaderboard.boards.caching import kept_answer
from leaderboard.suites.board import Row, board_of, query_for
from leaderboard.suites.disclosure import SuiteDisclosure, disclose_all, find_suite


class ColumnSerializer(Plain):
    protocol = serializers.CharField(help_text="Such as `lfw/view2`.")
    heading = serializers.CharField()
    metric = serializers.CharField(help_text="The key of the metric that the column shows now.")
    weight = serializers.FloatField()


class SuiteSerializer(Plain):
    slug = serializers.CharField()
    title = serializers.CharField()
    description = serializers.CharField()
    rank_by = serializers.ChoiceField(Suite.RankBy.values)
    split = serializers.ChoiceField(Split.values)
    columns = ColumnSerializer(many=True)
    declares = DeclaredFieldSerializer(many=True, help_text="What each upload is asked for.")
    notes = serializers.ListField(child=serializers.CharField())


class SuitesSerializer(Plain):
    count = serializers.IntegerField()
    results = SuiteSerializer(many=True)


class CellSerializer(MetricValueSerializer):
    submission = serializers.UUIDField()
    outdated = serializers.BooleanField(help_text="Its answers are gone, so a correction left its value.")


class SuiteRowSerializer(Plain):
    rank = serializers.IntegerField(allow_null=True, help_text="Null for a row that lacks a protocol.")
    rank_interval = serializers.ListField(child=serializers.IntegerField(), allow_null=True)
    level_with_leader = serializers.BooleanField(allow_null=True)
    name = serializers.CharField()
    team = serializers.CharField()
    affiliation = serializers.CharField(help_text="Of the team's members, where entry asks for it.")
    setting = serializers.CharField()
    overall = MetricValueSerializer()
    protocols = serializers.DictField(child=CellSerializer(), help_text="Those that the row has a value on.")
    lacks = serializers.ListField(child=serializers.CharField(), help_text="The others.")
    declared = serializers.DictField(
        help_text="By key: the largest number or each text of the row's submissions. Null if one is silent."
    )


class SuiteBoardSerializer(SuiteSerializer):
    count = serializers.IntegerField()
    ranked = serializers.IntegerField(help_text="The rows that have every protocol.")
    next = serializers.CharField(allow_null=True)
    previous = serializers.CharField(allow_null=True)
    results = SuiteRowSerializer(many=True)
    baselines = SuiteRowSerializer(many=True, help_text="The organisers' own, with no rank, on every page.")


def _suite(shown: SuiteDisclosure) -> dict[str, Any]:
    columns = [
        {
            "protocol": str(part.protocol),
            "heading": part.column.name,
            "metric": part.metric.key,
            "weight": part.column.weight,
        }
        for part in shown.parts
    ]
    return {name: getattr(shown.suite, name) for name in ("slug", "title", "description")} | {
        "rank_by": shown.ranking.rank_by,
        "split": shown.split,
        "columns": columns,
        "declares": [field.to_json() for field in shown.fields],
        "notes": shown.notes,
    }


def _value(metric_value: MetricValue) -> dict[str, Any]:
    return {"value": None, "ci": None} | metric_value.to_json()


def _row(row: Row, protocols: list[str]) -> dict[str, Any]:
    cells = {
        name: _value(cell.metric_value) | {"submission": cell.submission, "outdated": cell.outdated}
        for name, cell in zip(protocols, row.cells, strict=True)
        if cell and cell.metric_value
    }
    return {
        "rank": row.standing.rank,
        "rank_interval": row.interval and [row.interval.low, row.interval.high],
        "level_with_leader": row.interval and row.interval.level_with_leader,
        "name": row.name,
        "team": row.team,
        "affiliation": row.affiliation,
        "setting": row.setting,
        "overall": _value(row.standing.overall),
        "protocols": cells,
        "lacks": [name for name in protocols if name not in cells],
        "declared": row.declared,
    }


@extend_schema(operation_id="suites_list", responses={200: SuitesSerializer, **errors()}, tags=["suites"])
@api_view()
def suites(request: Request) -> Response:
    """The suites whose datasets you may all see."""
    found = list(map(_suite, disclose_all(Suite.objects.visible_to(request.user))))
    return Response({"count": len(found), "results": found})


@kept_answer
@extend_schema(
    parameters=[
        OpenApiParameter("sort", description="A protocol, such as `lfw/view2`."),
        OpenApiParameter("setting", enum=Setting.values),
        OpenApiParameter("q", description="Part of a method's or a team's name."),
        OpenApiParameter("max.KEY", OpenApiTypes.NUMBER, description="The most that a row declares for KEY."),
        OpenApiParameter("declared.KEY", description="The choice that a row declares, or part of its text."),
        OpenApiParameter("page", OpenApiTypes.INT),
        SPLIT,
    ],
    responses={200: SuiteBoardSerializer, **errors(e403="That split is not revealed.")},
    tags=["suites"],
)
@api_view()
def leaderboard(request: Request, /, suite: str) -> Response:
    """The board, 50 rows to a page. Rows that lack a protocol come last, with no rank."""
    shown = find_suite(request.user, suite, request.query_params.get("split"))
    query = query_for(shown, request.query_params)
    board, page, address = board_of(shown, query), query.page or 1, request.build_absolute_uri()
    protocols = [str(part.protocol) for part in shown.parts]
    return Response(
        {
            "count": board.count,
            "ranked": board.ranked,
            "next": replace_query_param(address, "page", page + 1) if board.has_next else None,
            "previous": replace_query_param(address, "page", page - 1) if page > 1 else None,
            **_suite(shown),
            "results": [_row(row, protocols) for row in board.rows],
            "baselines": [_row(row, protocols) for row in board.baselines],
        }
    )
