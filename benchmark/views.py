"""What the whole site shares, and its health."""

from http import HTTPStatus
from typing import Any

from django.conf import settings
from django.db import Error
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_safe

from benchmark.accounts.models import Viewer
from benchmark.models import Dataset, Protocol


def site(request: HttpRequest) -> dict[str, Any]:
    return {"demo": settings.DEMO, "signup_open": settings.SIGNUP_OPEN, "mail": settings.MAIL}


def find_dataset(viewer: Viewer, dataset: str) -> Dataset:
    return get_object_or_404(Dataset.objects.visible_to(viewer), slug=dataset)


def find_protocol(viewer: Viewer, dataset: str, protocol: str) -> Protocol:
    return get_object_or_404(Protocol.objects.visible_to(viewer), dataset__slug=dataset, slug=protocol)


@require_safe
def healthz(request: HttpRequest) -> HttpResponse:
    """The broker is not asked: uploads are taken without it."""
    try:
        Dataset.objects.exists()
    except Error:
        return HttpResponse("The database is out of reach.\n", "text/plain", HTTPStatus.SERVICE_UNAVAILABLE)
    return HttpResponse("ok\n", "text/plain")
