"""What all REST views share."""

from collections.abc import Iterable
from typing import Any

from django.http import Http404, HttpResponse
from drf_spectacular.utils import OpenApiResponse
from rest_framework import serializers
from rest_framework.exceptions import NotFound, ValidationError
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import exception_handler

from benchmark.errors.answers import answer, not_found, opens_page
from benchmark.errors.refusals import NOT_FOUND, as_refusal


class Plain(serializers.Serializer[Any]):
    """A serializer with no model behind it."""


class Error(Plain):
    detail = serializers.CharField(help_text="The cause, and what to do.")


def errors(**causes: str) -> dict[int, OpenApiResponse]:
    """Error answers for the OpenAPI page, from keywords such as `e413="Over the size limit."`."""
    common = {
        "e400": "A field is wrong.",
        "e401": "The token is wrong or missing.",
        "e404": NOT_FOUND,
        "e411": "The body has no Content-Length.",
        "e413": "The body is too large.",
        "e503": "The database or the file storage is out of reach. Try again.",
    }
    return {int(code[1:]): OpenApiResponse(Error, cause) for code, cause in (common | causes).items()}


class IgnoreAccept(DefaultContentNegotiation):
    """Each address has one format, so that `Accept: text/csv` on trials.csv is no error."""

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type


def handle_exception(error: Exception, context: dict[str, Any]) -> HttpResponse | None:
    """Every error has a `detail` sentence; wrong fields are listed by name too."""
    request, refusal = context["request"]._request, as_refusal(error)
    if opens_page(request) and (refusal or isinstance(error, Http404)):
        return answer(request, refusal) if refusal else not_found(request, error)
    if refusal:
        return Response({"detail": str(refusal)}, status=refusal.status, headers=refusal.headers)
    response = exception_handler(NotFound(NOT_FOUND) if isinstance(error, Http404) else error, context)
    if response and isinstance(error, ValidationError):
        fields = response.data
        response.data = {
            "detail": " ".join(f"{name}: {_first(causes)}" for name, causes in fields.items()),
            **fields,
        }
    return response


def _first(causes: Any) -> str:
    """A list field has its causes by the place of each wrong item."""
    return _first(next(iter(causes.values()))) if isinstance(causes, dict) else str(causes[0])
