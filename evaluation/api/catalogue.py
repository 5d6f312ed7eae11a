"""Datasets, protocols and the lists that participants download."""

import io
from datetime import datetime
from http import HTTPStatus
from typing import IO

import numpy as np
import polars as pl
from django.core.files.storage import default_storage
from django.http import FileResponse, Http404
from django.utils import timezone
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from benchmark.accounts.teams import entrant_of, why_not_entered
from benchmark.api.conventions import errors
from benchmark.errors.refusals import Refused
from benchmark.models import Dataset, Protocol
from benchmark.views import find_dataset, find_protocol
from evaluation.api.serializers import DatasetSerializer, ProtocolSerializer
from evaluation.embeddings.images import images_csv, opened_protocols
from evaluation.submissions.rules import why_held_back

NOT_OPEN = "Its phase has not opened."
CSV = {(200, "text/csv"): OpenApiTypes.STR}


@extend_schema(operation_id="datasets_list", responses={200: DatasetSerializer(many=True), **errors()})
@api_view()
def datasets(request: Request) -> Response:
    """The datasets that you may see, with their protocols."""
    found = Dataset.objects.visible_to(request.user).prefetch_related(
        "protocols__truth", "protocols__phase", "phases__protocols"
    )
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


def _issued(request: Request, slugs: dict[str, str]) -> Protocol:
    found = find_protocol(request.user, **slugs)
    if reason := why_held_back(found, request.user):
        raise Refused(reason)
    return found


def _csv(stored: str, name: str) -> FileResponse:
    if not stored:
        raise Http404
    return _attached(default_storage.open(stored), name)


def _table(table: pl.DataFrame, name: str) -> FileResponse:
    table.write_csv(file := io.BytesIO())
    file.seek(0)
    return _attached(file, name)


def _attached(file: IO[bytes], name: str) -> FileResponse:
    return FileResponse(
        file,
        as_attachment=True,
        filename=name,
        content_type="text/csv; charset=utf-8",
    )


@extend_schema(responses={**CSV, **errors(e403=NOT_OPEN)})
@api_view()
def trials(request: Request, /, **slugs: str) -> FileResponse:
    """The trials to predict. It never holds a label. A sealed protocol for embeddings issues none."""
    return _csv(_issued(request, slugs).truth.trials_file, "trials.csv")


@extend_schema(responses={**CSV, **errors(e403=NOT_OPEN)})
@api_view()
def sample(request: Request, /, **slugs: str) -> FileResponse:
    """A valid file of random answers. They are embeddings where the protocol takes nothing else."""
    found = _issued(request, slugs)
    if found.truth.takes_scores:
        return _csv(found.truth.sample_file, "sample.csv")
    names = _images(found.dataset, not_before=found.phase.opens_at)
    vectors = np.random.default_rng(0).normal(size=(len(names), 4)).round(4)
    columns = [f"embedding_{number}" for number in range(vectors.shape[1])]
    return _table(pl.DataFrame(vectors, columns, orient="row").insert_column(0, names), "sample.csv")


def _images(dataset: Dataset, *, not_before: datetime | None = None) -> pl.Series:
    """Those of now, or for an organiser who looks at a coming phase, those of its opening."""
    now = timezone.now()
    if not (protocols := opened_protocols(dataset, max(now, not_before or now))):
        raise Refused("No protocol of this dataset takes embeddings now.", status=HTTPStatus.NOT_FOUND)
    return images_csv([protocol.truth for protocol in protocols])


@extend_schema(responses={**CSV, **errors()})
@api_view()
def images(request: Request, dataset: str) -> FileResponse:
    """The images to embed, for every protocol that has opened."""
    return _table(_images(find_dataset(request.user, dataset)).to_frame(), "images.csv")


@extend_schema(responses={**CSV, **errors(e403="A sealed protocol's materials are for its entrants.")})
@api_view()
def material(request: Request, /, name: str, **slugs: str) -> FileResponse:
    """One of the protocol's `materials`: training rows, a gallery or a list of people."""
    found = _issued(request, slugs)
    if name not in found.materials:
        raise Http404
    if found.sealed and not found.dataset.is_organised_by(request.user):
        if not request.user.is_authenticated:
            raise Refused("A sealed protocol's materials are for its entrants. Sign in, or send your token.")
        if reason := why_not_entered(found.dataset, entrant_of(found.dataset, request.user)):
            raise Refused(reason)
    return _csv(found.materials[name], name)
