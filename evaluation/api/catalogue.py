"""Datasets, protocols and the lists that participants download."""

from django.core.files.storage import default_storage
from django.http import FileResponse, Http404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from benchmark.accounts.teams import entrant_of, why_not_entered
from benchmark.api.conventions import errors
from benchmark.errors.refusals import Refused
from benchmark.models import Dataset
from benchmark.views import find_dataset, find_protocol
from evaluation.api.serializers import DatasetSerializer, ProtocolSerializer

CSV = {(200, "text/csv"): OpenApiTypes.STR}


@extend_schema(operation_id="datasets_list", responses={200: DatasetSerializer(many=True), **errors()})
@api_view()
def datasets(request: Request) -> Response:
    """The datasets that you may see, with their protocols."""
    found = Dataset.objects.visible_to(request.user).prefetch_related("protocols__truth", "protocols__phase")
    return Response(DatasetSerializer(found, many=True).data)


@extend_schema(responses={200: DatasetSerializer, **errors()})
@api_view()
def dataset(request: Request, dataset: str) -> Response:
    return Response(DatasetSerializer(find_dataset(request.user, dataset)).data)


@extend_schema(responses={200: ProtocolSerializer, **errors()})
@api_view()
def protocol(request: Request, /, **slugs: str) -> Response:
    """A protocol's task, rules and metrics."""
    return Response(ProtocolSerializer(find_protocol(request.user, **slugs)).data)


def _csv(stored: str, name: str) -> FileResponse:
    return FileResponse(
        default_storage.open(stored),
        as_attachment=True,
        filename=name,
        content_type="text/csv; charset=utf-8",
    )


@extend_schema(responses={**CSV, **errors()})
@api_view()
def trials(request: Request, /, **slugs: str) -> FileResponse:
    """The trials to predict. It never holds a label."""
    return _csv(find_protocol(request.user, **slugs).truth.trials_file, "trials.csv")


@extend_schema(responses={**CSV, **errors()})
@api_view()
def sample(request: Request, /, **slugs: str) -> FileResponse:
    """A valid prediction file of random answers."""
    return _csv(find_protocol(request.user, **slugs).truth.sample_file, "sample.csv")


@extend_schema(responses={**CSV, **errors(e403="A sealed protocol's materials are for its entrants.")})
@api_view()
def material(request: Request, /, name: str, **slugs: str) -> FileResponse:
    """One of the protocol's `materials`: training rows, a gallery or a list of people."""
    found = find_protocol(request.user, **slugs)
    if name not in found.materials:
        raise Http404
    if found.sealed and not found.dataset.is_organised_by(request.user):
        if not request.user.is_authenticated:
            raise Refused("A sealed protocol's materials are for its entrants. Sign in, or send your token.")
        if reason := why_not_entered(found.dataset, entrant_of(found.dataset, request.user)):
            raise Refused(reason)
    return _csv(found.materials[name], name)
