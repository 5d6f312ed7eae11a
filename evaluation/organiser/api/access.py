"""An organiser's token has rights over their own datasets only."""

from collections.abc import Callable, Collection, Mapping
from datetime import datetime
from difflib import get_close_matches
from functools import wraps
from http import HTTPStatus
from typing import Any, cast

from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.views.decorators.cache import never_cache
from drf_spectacular.utils import OpenApiResponse
from rest_framework import serializers
from rest_framework.decorators import api_view, permission_classes
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.serializers import BaseSerializer

from benchmark.accounts.models import User
from benchmark.api.conventions import errors
from benchmark.errors.refusals import Refused, require_body_size
from benchmark.models import Dataset
from evaluation.organiser.times import near_year
from facebench.tables.problems import quoted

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


def require_known(request: Request, fields: Collection[str]) -> None:
    """A mistyped `dry_run` or `closes_at` must not pass for one that was left out."""
    for sent in request.data if isinstance(request.data, Mapping) else ():
        if (name := sent.partition(".")[0]) not in fields and name != "csrfmiddlewaretoken":
            near = get_close_matches(name, list(fields), 1)
            remedy = f"Did you mean `{near[0]}`?" if near else f"The fields are {', '.join(fields)}."
            raise Refused(f"There is no field {quoted(name)}. {remedy}", status=HTTPStatus.BAD_REQUEST)


class TimeField(serializers.DateTimeField):
    def enforce_timezone(self, value: datetime) -> datetime:
        if value.tzinfo is None:
            raise serializers.ValidationError("Give the time's zone, as in 2027-04-01T12:00:00Z.")
        near_year(value)
        return super().enforce_timezone(value)


def given(request: Request, serializer: type[BaseSerializer[Any]], **options: Any) -> dict[str, Any]:
    """The checked fields of the request's body."""
    body: Any = serializer(data=request.data, **options)
    require_known(request, body.fields)
    body.is_valid(raise_exception=True)
    return dict(body.validated_data)


def refusals(**causes: str) -> dict[int, OpenApiResponse]:
    """`errors` for an organiser's call."""
    common = {
        "e403": "The rules do not allow it now.",
        "e404": "There is no such thing, or you do not organise this dataset.",
        "e415": "Send JSON or a form.",
    }
    return errors(**common | causes)
