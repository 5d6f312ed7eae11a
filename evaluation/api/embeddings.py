"""One upload of embeddings for a dataset's protocols."""

from http import HTTPStatus
from typing import Any, cast

from django.utils import timezone
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view, parser_classes, permission_classes
from rest_framework.parsers import MultiPartParser
from rest_framework.permissions import IsAuthenticated, IsAuthenticatedOrReadOnly
from rest_framework.request import Request
from rest_framework.response import Response

from benchmark.accounts.models import User
from benchmark.api.conventions import Plain, errors
from benchmark.errors.refusals import require_body_size
from benchmark.models import Dataset, Protocol
from benchmark.validators import plain_text
from benchmark.views import find_dataset
from evaluation.api.by_key import DeclaredValues
from evaluation.api.serializers import SummarySerializer
from evaluation.api.submissions import KEY, UPLOAD_ANSWERS, draft_of
from evaluation.embeddings.images import embeddings_limit, opened_protocols
from evaluation.models import Submission
from evaluation.submissions.submitting import offered_to_baselines, submit_embeddings


class EmbeddingsCheckSerializer(serializers.ModelSerializer[Submission]):
    file = serializers.FileField(allow_empty_file=True)
    protocols = serializers.ListField(
        child=serializers.CharField(allow_blank=True, validators=[plain_text]),
        required=False,
        help_text="Slugs, repeated or with commas between. Default: all that are open to your team.",
    )

    class Meta:
        model = Submission
        fields: tuple[str, ...] = ("file", "metric", "protocols", "in_order")


class EmbeddingsSerializer(EmbeddingsCheckSerializer):
    declared = DeclaredValues()

    class Meta(EmbeddingsCheckSerializer.Meta):
        fields = (
            *EmbeddingsCheckSerializer.Meta.fields,
            "name",
            "private",
            "setting",
            "paper_url",
            "code_url",
            "declared",
            "baseline",
        )


class AcceptedSerializer(Plain):
    submissions = SummarySerializer(many=True)
    url = serializers.CharField(help_text="The page of all their results.")


class OfferSerializer(Plain):
    protocols = serializers.ListField(child=serializers.CharField(), help_text="Those that have opened.")
    upload_bytes = serializers.IntegerField()


ANSWERS = UPLOAD_ANSWERS | {202: AcceptedSerializer}


def _offered(request: Request, dataset: Dataset, *, baseline: bool) -> list[Protocol]:
    if baseline and dataset.is_organised_by(request.user):
        return offered_to_baselines(dataset)
    return opened_protocols(dataset, timezone.now())


def _take(request: Request, slug: str, form: type[EmbeddingsCheckSerializer], **fixed: Any) -> Response:
    dataset = find_dataset(request.user, slug)
    # Whether it is a baseline is in the body.
    require_body_size(request._request, embeddings_limit(_offered(request, dataset, baseline=True)))
    given = form(data=request.data)
    given.is_valid(raise_exception=True)
    file = given.validated_data.pop("file")
    slugs = " ".join(given.validated_data.pop("protocols", [])).replace(",", " ").split()
    draft = draft_of(request, **given.validated_data, **fixed)
    submissions = submit_embeddings(draft, dataset, slugs, file, cast(User, request.user))
    accepted = {"submissions": submissions, "url": request.build_absolute_uri(submissions[0].upload_url)}
    return Response(AcceptedSerializer(accepted).data, HTTPStatus.ACCEPTED)


@extend_schema(
    methods=["GET"],
    parameters=[OpenApiParameter("baseline", bool, description="For organisers: the later phases' too.")],
    responses={200: OfferSerializer, **errors()},
    description="The protocols that take embeddings, and the largest file.",
)
@extend_schema(
    methods=["POST"], request=EmbeddingsSerializer, parameters=[KEY], responses=ANSWERS, tags=["submissions"]
)
@api_view(["GET", "POST"])
@permission_classes([IsAuthenticatedOrReadOnly])
@parser_classes([MultiPartParser])
def embeddings(request: Request, dataset: str) -> Response:
    """Upload one vector for each image. Each protocol gets a submission, to poll as any other."""
    if request.method == "POST":
        return _take(request, dataset, EmbeddingsSerializer)
    opened = _offered(request, find_dataset(request.user, dataset), baseline="baseline" in request.GET)
    return Response({"protocols": [each.slug for each in opened], "upload_bytes": embeddings_limit(opened)})


@extend_schema(request=EmbeddingsCheckSerializer, parameters=[KEY], responses=ANSWERS, tags=["submissions"])
@api_view(["POST"])
@permission_classes([IsAuthenticated])
@parser_classes([MultiPartParser])
def check(request: Request, dataset: str) -> Response:
    """Check a file of embeddings, with no quota. A protocol that it fits ends `scored`, with no result."""
    return _take(request, dataset, EmbeddingsCheckSerializer, name="Format check", check_only=True)
