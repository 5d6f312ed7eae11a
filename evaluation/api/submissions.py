"""Uploading, polling and changing submissions."""

import hashlib
from http import HTTPStatus
from typing import Any, cast
from uuid import UUID

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import generics
from rest_framework.decorators import api_view, parser_classes, permission_classes
from rest_framework.pagination import PageNumberPagination
from rest_framework.parsers import MultiPartParser
from rest_framework.permissions import IsAuthenticated, IsAuthenticatedOrReadOnly
from rest_framework.request import Request
from rest_framework.response import Response

from benchmark.accounts.models import User
from benchmark.api.conventions import errors
from benchmark.errors.refusals import require_body_size
from benchmark.views import find_protocol
from evaluation.api.serializers import (
    ChangeSerializer,
    CheckSerializer,
    SubmissionSerializer,
    SummarySerializer,
    UploadSerializer,
)
from evaluation.models import Split, Submission
from evaluation.results.disclosure import disclose
from evaluation.results.standings import change_own, why_unranked
from evaluation.submissions.declaring import declarations
from evaluation.submissions.rules import sent_at
from evaluation.submissions.submitting import submit, upload_limit
from evaluation.submissions.uploads import left_unchecked

SPLIT = OpenApiParameter(
    "split", enum=Split.values, description="Default: the split that decides the ranking now."
)
KEY = OpenApiParameter(
    "Idempotency-Key", location="header", description="A retry with the same key makes no second."
)
UPLOAD_ANSWERS = {
    202: SubmissionSerializer,
    **errors(
        e403="You are not entered, or the protocol is closed.",
        e409="The Idempotency-Key was used for another upload.",
        e413="The file is over the protocol's `upload_bytes`.",
        e415="The body is not multipart.",
        e429="Over a quota or the upload rate. See Retry-After.",
        e507="The server's disk is full.",
    ),
}


def describe(request: Request, submission: Submission) -> dict[str, Any]:
    disclosure = disclose(submission.protocol, request.query_params.get("split"))
    result = disclosure.result_of(submission, request.user)
    rank = disclosure.rank_of(submission) if result else None
    own = submission.is_owned_by(request.user)
    # Most polls are of submissions that declare nothing, and need no look at the tracks.
    declared = declarations(submission) if submission.declared else []
    return SummarySerializer(submission).data | {
        "url": request.build_absolute_uri(submission.get_absolute_url()),
        "declared": {field.key: value for field, value in declared if value is not None},
        "problems": submission.problems,
        "question": submission.question if own else None,
        "read_as": submission.read_as if own else None,
        "notes": submission.notes if own else [],
        "progress": submission.progress,
        "not_checked": left_unchecked(submission),
        "result": result and result.to_json(),
        "split": disclosure.split,
        "decimals": disclosure.decimals,
        "rank": rank,
        "unranked": why_unranked(submission, result, disclosure) if result and not rank else None,
        "final": submission.final if own else None,
    }


def draft_of(request: Request, **fields: Any) -> Submission:
    key = request.headers.get("Idempotency-Key", "")
    return Submission(
        created_at=sent_at(request._request),
        idempotency_key=key and hashlib.sha256(key.encode()).hexdigest(),
        **fields,
    )


def _take(request: Request, slugs: dict[str, str], form: type[CheckSerializer], **fixed: Any) -> Response:
    protocol = find_protocol(request.user, **slugs)
    require_body_size(request._request, upload_limit(protocol))
    # Read before the fields, so that no wrong call can leave a submission behind.
    disclose(protocol, request.query_params.get("split"))
    given = form(data=request.data)
    given.is_valid(raise_exception=True)
    file = given.validated_data.pop("file")
    draft = draft_of(request, protocol=protocol, **given.validated_data, **fixed)
    return Response(describe(request, submit(draft, file, cast(User, request.user))), HTTPStatus.ACCEPTED)


@extend_schema(request=UploadSerializer, parameters=[KEY], responses=UPLOAD_ANSWERS, tags=["submissions"])
@api_view(["POST"])
@permission_classes([IsAuthenticated])
@parser_classes([MultiPartParser])
def upload(request: Request, /, **slugs: str) -> Response:
    """Upload a prediction file. Poll the submission until its status is scored, rejected or failed."""
    return _take(request, slugs, UploadSerializer)


@extend_schema(request=CheckSerializer, parameters=[KEY], responses=UPLOAD_ANSWERS, tags=["submissions"])
@api_view(["POST"])
@permission_classes([IsAuthenticated])
@parser_classes([MultiPartParser])
def check(request: Request, /, **slugs: str) -> Response:
    """Check a file's format, with no quota. A right file ends `scored`, with no result."""
    return _take(request, slugs, CheckSerializer, name="Format check", check_only=True)


ANSWERS = {
    200: SubmissionSerializer,
    **errors(e403="The rules do not allow it now.", e415="Send JSON or a form."),
}


@extend_schema(methods=["GET"], parameters=[SPLIT], responses=ANSWERS)
@extend_schema(methods=["PATCH"], request=ChangeSerializer, responses=ANSWERS, description="Change your own.")
@extend_schema(methods=["DELETE"], responses=ANSWERS, description="Withdraw your own. It refunds no quota.")
@api_view(["GET", "PATCH", "DELETE"])
@permission_classes([IsAuthenticatedOrReadOnly])
def submission(request: Request, id: UUID) -> Response:
    """A submission's status, problems and result."""
    visible = Submission.objects.visible_to(request.user)
    if request.method in ("PATCH", "DELETE"):
        own = get_object_or_404(visible.owned_by(cast(User, request.user)), id=id)
        disclose(own.protocol, request.query_params.get("split"))
        given = ChangeSerializer(data=request.data, partial=True)
        given.is_valid(raise_exception=True)
        change_own(own, **(given.validated_data if request.method == "PATCH" else {"withdrawn": True}))
    return Response(describe(request, get_object_or_404(visible, id=id)))


class Pages(PageNumberPagination):
    page_size = 100


@extend_schema(responses={200: SummarySerializer, **errors()})
class Mine(generics.ListAPIView[Submission]):
    """Your teams' submissions, newest first."""

    permission_classes = [IsAuthenticated]
    serializer_class = SummarySerializer
    pagination_class = Pages

    def get_queryset(self) -> Any:
        return Submission.objects.history_of(cast(User, self.request.user))
