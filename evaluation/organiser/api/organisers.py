"""A dataset's organisers."""

from http import HTTPStatus

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from benchmark.api.conventions import Plain
from benchmark.models import Dataset
from evaluation.organiser.api.access import TAGS, actor, given, organiser_call, refusals
from evaluation.organiser.people.organisers import (
    add_organiser,
    find_user,
    listed_organiser,
    organiser_names,
    remove_organiser,
)


class Organiser(Plain):
    username = serializers.CharField(max_length=150)
    accepted = serializers.BooleanField(read_only=True, help_text="False while they are only invited.")


@extend_schema(
    tags=TAGS,
    request=Organiser,
    responses={200: Organiser(many=True), **refusals(e409="They compete in this dataset.")},
)
@organiser_call("GET", "POST")
def organisers(request: Request, dataset: Dataset) -> Response:
    """The organisers. POST invites one, who has no rights until they accept."""
    if request.method == "POST":
        add_organiser(dataset, find_user(given(request, Organiser)["username"]), actor(request))
    present = set(dataset.organisers.values_list("username", flat=True))
    return Response([{"username": name, "accepted": name in present} for name in organiser_names(dataset)])


@extend_schema(tags=TAGS, responses={204: None, **refusals(e409="They are the last organiser.")})
@organiser_call("DELETE")
def remove(request: Request, dataset: Dataset, username: str) -> Response:
    """Remove an organiser, or withdraw their invitation."""
    remove_organiser(dataset, listed_organiser(dataset, username), actor(request))
    return Response(status=HTTPStatus.NO_CONTENT)
