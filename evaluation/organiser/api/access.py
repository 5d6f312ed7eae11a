"""An organiser's token has rights over their own datasets only."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.views.decorators.cache import never_cache
from drf_spectacular.utils import OpenApiResponse
from rest_framework.decorators import api_view, permission_classes
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.serializers import BaseSerializer

from benchmark.accounts.models import User
from benchmark.api.conventions import errors
from benchmark.errors.refusals import require_body_size
from benchmark.models import Dataset

View = Callable[..., HttpResponseBase]
TAGS = ["organising"]


def organiser_call(*methods: str, file_bytes: int = 0) -> Callable[[View], View]:
    """In place of `api_view`. Hands the view the dataset in place of its slug, if the user organises it."""

    def decorate(view: View) -> View:
        @api_view(list(methods))
        @permission_classes([IsAuthenticated])
        @wraps(view)
        def checked(request: Request, /, dataset: str, **rest: Any) -> HttpResponseBase:
            return view(request, organised(request, dataset, file_bytes), **rest)

        return never_cache(checked)

    return decorate


def organised(request: Request, slug: str, file_bytes: int = 0) -> Dataset:
    found = get_object_or_404(actor(request).organises, slug=slug)
    require_body_size(request._request, file_bytes)
    return found


def actor(request: Request) -> User:
    return cast(User, request.user)


def given(request: Request, serializer: type[BaseSerializer[Any]], **options: Any) -> dict[str, Any]:
    """The checked fields of the request's body."""
    body = serializer(data=request.data, **options)
    body.is_valid(raise_exception=True)
    return dict(body.validated_data)


def refusals(**causes: str) -> dict[int, OpenApiResponse]:
    """`errors` for an organiser's call."""
    common = {
        "e403": "The rules do not allow it now.",
        "e404": "There is no such thing, or you do not organise this dataset.",
        "e411": "The body has no Content-Length.",
        "e413": "The body is too long.",
        "e415": "Send JSON or a form.",
    }
    return errors(**common | causes)
