"""The REST API for boards and comparisons."""

from dataclasses import asdict
from typing import Any

from django.conf import settings
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from benchmark.api.conventions import errors
from benchmark.requests.waiting import wait_until
from benchmark.views import find_protocol
from evaluation.api.submissions import SPLIT
from evaluation.models import Setting
from evaluation.results.comparisons import busy
from evaluation.results.disclosure import disclose
from facebench.scoring.result import values_to_json
from leaderboard.api.serializers import BoardSerializer, ComparisonSerializer
from leaderboard.boards.board import Row, board_of, parse_query, reported_on
from leaderboard.boards.caching import kept_answer
from leaderboard.boards.comparing import find_pair


def _row(row: Row) -> dict[str, Any]:
    fields = vars(row).copy()
    ranks, metric_values = fields.pop("interval"), fields.pop("metric_values")
    return fields | {
        "metrics": values_to_json(metric_values),
        "rank_interval": ranks and [ranks.low, ranks.high],
        "level_with_leader": ranks and ranks.level_with_leader,
    }


@kept_answer
@extend_schema(
    parameters=[
        OpenApiParameter("sort", description="A metric's key, or a differential such as `ser/race`."),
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
            "metrics": values_to_json(row.metric_values),
        }
        for row in reported_on(disclosure, query, board.sort)
    ]
    return Response(
        {
            "count": board.count,
            "next": replace_query_param(address, "page", page + 1) if board.has_next else None,
            "previous": replace_query_param(address, "page", page - 1) if page > 1 else None,
            "split": disclosure.split,
            "primary": disclosure.primary.key,
            "results": list(map(_row, board.rows)),
            "baselines": list(map(_row, board.baselines)),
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
    """Submission a minus submission b, paired on the same trials. The first request waits for a worker."""
    pair = find_pair(request.user, request.query_params)
    if not wait_until(request, lambda: pair.is_compared(request.user), settings.JOB_SECONDS):
        raise busy()
    comparison = pair.comparison()
    return Response({"verdict": pair.verdict(comparison), **asdict(comparison)})
