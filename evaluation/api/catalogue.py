"""Datasets, protocols and the lists that participants download."""

from typing import Any

from django.core.files.storage import default_storage
from django.http import FileResponse, Http404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from benchmark.accounts.teams import entrant_of, why_not_entered
from benchmark.models import Dataset, Protocol
from benchmark.refusals import Refused
from benchmark.rest import Plain, errors
from benchmark.views import find_dataset, find_protocol
from evaluation.scoring.registry import TASKS
from evaluation.submitting import upload_limit

CSV = {(200, "text/csv"): OpenApiTypes.STR}


class MetricSerializer(Plain):
    key = serializers.CharField()
    title = serializers.CharField()
    convention = serializers.CharField()
    higher_is_better = serializers.BooleanField()


class QuotaSerializer(Plain):
    daily_limit = serializers.IntegerField()
    total_limit = serializers.IntegerField()


class ProtocolSerializer(serializers.ModelSerializer[Protocol]):
    task = serializers.CharField(source="truth.brief.task")
    trials = serializers.IntegerField(source="truth.trials")
    sealed = serializers.BooleanField()
    primary = serializers.CharField(source="truth.primary")
    expected_file = serializers.CharField(source="truth.expected_file")
    metrics = serializers.SerializerMethodField()
    quota = serializers.SerializerMethodField()
    upload_bytes = serializers.SerializerMethodField()
    materials = serializers.SerializerMethodField()

    class Meta:
        model = Protocol
        fields = (
            *(
                "slug",
                "title",
                "description",
                "own",
                "task",
                "trials",
                "primary",
                "metrics",
                "sealed",
                "quota",
            ),
            *("opens_at", "closes_at", "revealed_at", "training_settings", "expected_file", "upload_bytes"),
            "materials",
        )

    @extend_schema_field(MetricSerializer(many=True))
    def get_metrics(self, protocol: Protocol) -> Any:
        return MetricSerializer(TASKS[protocol.truth.brief.task].metrics, many=True).data

    @extend_schema_field(QuotaSerializer(allow_null=True))
    def get_quota(self, protocol: Protocol) -> Any:
        return QuotaSerializer(protocol).data if protocol.sealed else None

    def get_upload_bytes(self, protocol: Protocol) -> int:
        return upload_limit(protocol)

    def get_materials(self, protocol: Protocol) -> list[str]:
        return list(protocol.materials)


class DatasetSerializer(serializers.ModelSerializer[Dataset]):
    protocols = ProtocolSerializer(many=True)

    class Meta:
        model = Dataset
        fields = ("slug", "kind", "title", "description", "citation", "terms", "needs_approval", "protocols")


@extend_schema(operation_id="datasets_list", responses={200: DatasetSerializer(many=True), **errors()})
@api_view()
def datasets(request: Request) -> Response:
    """The datasets that you may see, with their protocols."""
    found = Dataset.objects.visible_to(request.user).prefetch_related("protocols__truth")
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
