"""Announcements: the organisers make them, and all who see the dataset read them."""

from http import HTTPStatus

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view, permission_classes
from rest_framework.permissions import IsAuthenticatedOrReadOnly
from rest_framework.request import Request
from rest_framework.response import Response

from benchmark.api.conventions import errors
from benchmark.models import Announcement, Dataset
from benchmark.views import find_dataset
from evaluation.notices.telling import announce, retract
from evaluation.organiser.api.access import TAGS, actor, given, organised, organiser_call, refusals


class AnnouncementSerializer(serializers.ModelSerializer[Announcement]):
    class Meta:
        model = Announcement
        fields = ("id", "text", "created_at")


@extend_schema(
    methods=["GET"],
    description="Newest first.",
    responses={200: AnnouncementSerializer(many=True), **errors()},
)
@extend_schema(
    methods=["POST"],
    description="Show it on the dataset's page, and send each entrant a notice.",
    tags=TAGS,
    request=AnnouncementSerializer,
    responses={201: AnnouncementSerializer, **refusals()},
)
@api_view(["GET", "POST"])
@permission_classes([IsAuthenticatedOrReadOnly])
def announcements(request: Request, dataset: str) -> Response:
    if request.method != "POST":
        found = find_dataset(request.user, dataset).announcements.all()
        return Response(AnnouncementSerializer(found, many=True).data)
    made = announce(
        organised(request, dataset), given(request, AnnouncementSerializer)["text"], actor(request)
    )
    return Response(AnnouncementSerializer(made).data, HTTPStatus.CREATED)


@extend_schema(tags=TAGS, responses={204: None, **refusals()})
@organiser_call("DELETE")
def delete(request: Request, dataset: Dataset, announcement: int) -> Response:
    """Delete an announcement. Mail that has left is not called back."""
    retract(get_object_or_404(dataset.announcements, id=announcement), actor(request))
    return Response(status=HTTPStatus.NO_CONTENT)
