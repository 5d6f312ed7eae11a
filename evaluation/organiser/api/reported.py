"""The results that papers report."""

from http import HTTPStatus
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from benchmark.api.conventions import Plain
from benchmark.models import Dataset, ReportedResult
from evaluation.api.by_key import ByKey
from evaluation.organiser.api.access import TAGS, actor, given, organiser_call, refusals
from evaluation.organiser.reported import TEXTS, remove_reported, roc_in, save_reported
from facebench.scoring.result import Series
from facebench.tables.problems import Rejected


class PapersResultSerializer(serializers.ModelSerializer[ReportedResult]):
    protocol = serializers.CharField(source="protocol.slug", read_only=True)
    metrics = ByKey(
        child=serializers.FloatField(allow_null=True),
        required=False,
        help_text="By each metric's key. Rates are fractions. Null takes a value out.",
    )
    roc = serializers.DictField(read_only=True, allow_null=True, help_text="`far` and `tar`.")
    curve = serializers.FileField(
        write_only=True, required=False, allow_null=True, help_text="A file of ROC points. Null takes it out."
    )

    class Meta:
        model = ReportedResult
        fields = ("id", "protocol", *TEXTS, "metrics", "roc", "curve")

    def validate_curve(self, file: "UploadedFile[bytes] | None") -> Series | None:
        try:
            return roc_in(file) if file else None
        except Rejected as rejected:
            raise serializers.ValidationError(str(rejected)) from None


class PapersResultsSerializer(Plain):
    count = serializers.IntegerField()
    results = PapersResultSerializer(many=True)


def _saved(request: Request, row: ReportedResult) -> Any:
    changes = given(request, PapersResultSerializer, partial=bool(row.pk))
    changes.setdefault("metrics", {})
    if "curve" in changes:
        changes["roc"] = changes.pop("curve")
    return PapersResultSerializer(save_reported(row, actor(request), **changes)).data


@extend_schema(methods=["GET"], responses={200: PapersResultsSerializer, **refusals()}, tags=TAGS)
@extend_schema(
    methods=["POST"],
    request=PapersResultSerializer,
    responses={201: PapersResultSerializer, **refusals()},
    tags=TAGS,
)
@organiser_call("GET", "POST")
def of_protocol(request: Request, dataset: Dataset, protocol: str) -> Response:
    """List or add the results that papers report. They stand beside the board, and are never ranked."""
    found = get_object_or_404(dataset.protocols, slug=protocol)
    if request.method == "POST":
        return Response(_saved(request, ReportedResult(protocol=found)), HTTPStatus.CREATED)
    rows = list(found.reported.all())
    return Response(PapersResultsSerializer({"count": len(rows), "results": rows}).data)


@extend_schema(
    methods=["GET", "PATCH"],
    request=PapersResultSerializer,
    responses={200: PapersResultSerializer, **refusals()},
    tags=TAGS,
)
@extend_schema(methods=["DELETE"], responses={204: None, **refusals()}, tags=TAGS)
@organiser_call("GET", "PATCH", "DELETE")
def one(request: Request, dataset: Dataset, reported: int) -> Response:
    """Read, change or remove a paper's result. What a change does not name stays."""
    row = get_object_or_404(ReportedResult, protocol__dataset=dataset, id=reported)
    if request.method == "DELETE":
        remove_reported(row, actor(request))
        return Response(status=HTTPStatus.NO_CONTENT)
    return Response(_saved(request, row) if request.method == "PATCH" else PapersResultSerializer(row).data)
