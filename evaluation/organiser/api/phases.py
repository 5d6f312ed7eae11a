"""Phases and protocols: their rules, the reveal, turning open, and what describes and releases them."""

from http import HTTPStatus

from django.core.exceptions import ValidationError
from django.http import FileResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from benchmark.models import Dataset, Phase
from evaluation.api.serializers import PhaseSerializer, ProtocolSerializer
from evaluation.organiser import reveals
from evaluation.organiser.api.access import TAGS, TimeField, actor, given, organiser_call, refusals
from evaluation.organiser.downloads import challenge_response, kit_response
from evaluation.organiser.phases import RULES, save_phase


class PhaseRulesSerializer(serializers.ModelSerializer[Phase]):
    opens_at = TimeField(allow_null=True, required=False)
    closes_at = TimeField(allow_null=True, required=False)

    class Meta:
        model = Phase
        fields = ("slug", "title", *RULES)


def _saved(request: Request, phase: Phase, status: int) -> Response:
    try:
        save_phase(phase, given(request, PhaseRulesSerializer, partial=bool(phase.pk)), actor(request))
    except ValidationError as mistake:
        raise serializers.ValidationError(mistake.message_dict) from None
    return Response(PhaseSerializer(phase).data, status)


@extend_schema(tags=TAGS, request=PhaseRulesSerializer, responses={201: PhaseSerializer, **refusals()})
@organiser_call("POST")
def add(request: Request, dataset: Dataset) -> Response:
    """Add a phase, for protocols to be imported into."""
    return _saved(request, Phase(dataset=dataset), HTTPStatus.CREATED)


@extend_schema(tags=TAGS, request=PhaseRulesSerializer, responses={200: PhaseSerializer, **refusals()})
@organiser_call("PATCH")
def change(request: Request, dataset: Dataset, phase: str) -> Response:
    """Change a phase's times, quotas or feedback. A close that moves is announced."""
    return _saved(request, get_object_or_404(dataset.phases, slug=phase), HTTPStatus.OK)


@extend_schema(tags=TAGS, request=None, responses={200: PhaseSerializer, **refusals()})
@organiser_call("POST")
def reveal(request: Request, dataset: Dataset, phase: str) -> Response:
    """Show everyone the phase's final boards, for good."""
    reveals.reveal(get_object_or_404(dataset.phases, slug=phase), actor(request))
    return Response(PhaseSerializer(dataset.phases.get(slug=phase)).data)


@extend_schema(
    tags=TAGS,
    request=None,
    responses={200: ProtocolSerializer, **refusals(e409="The truth has just changed.")},
)
@organiser_call("POST")
def turn_open(request: Request, dataset: Dataset, protocol: str) -> Response:
    """Give a revealed protocol's labels away, for good. It stays `sealed` until its entries are rescored."""
    reveals.turn_open(get_object_or_404(dataset.protocols, slug=protocol), actor(request))
    return Response(ProtocolSerializer(dataset.protocols.get(slug=protocol)).data)


@extend_schema(tags=TAGS, responses={(200, "application/toml"): OpenApiTypes.STR, **refusals()})
@organiser_call("GET")
def challenge(request: Request, dataset: Dataset) -> FileResponse:
    """The challenge file that describes the dataset as it is."""
    return challenge_response(dataset)


@extend_schema(tags=TAGS, responses={(200, "application/zip"): OpenApiTypes.BINARY, **refusals()})
@organiser_call("GET")
def kit(request: Request, dataset: Dataset) -> FileResponse:
    """The secret kit, for `facebench release`."""
    return kit_response(dataset, actor(request))
