"""Boards are derived on reading and kept until their protocol's revision rises."""

import hashlib
from collections.abc import Callable
from functools import wraps
from http import HTTPStatus
from typing import Any, TypeVar, cast

from django.conf import settings
from django.contrib.auth.models import AnonymousUser
from django.contrib.messages import get_messages
from django.core.cache import caches
from django.db import connection
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from rest_framework.exceptions import AuthenticationFailed

from benchmark.accounts.models import Viewer
from benchmark.accounts.tokens import BearerAuthentication
from benchmark.models import Visibility
from benchmark.views import site

T = TypeVar("T")
# A page also says whether its protocol is open yet, which no revision marks.
PAGE_SECONDS = 30
# Users' text cannot hold it, being escaped.
MENU_MARK = b"<!--menu-->"
# Plain SQL, since building the query through the ORM would take longer than all the rest of a cached answer.
PROTOCOL_REVISION = """
    SELECT dataset.visibility, dataset.key, protocol.revision
    FROM benchmark_protocol protocol JOIN benchmark_dataset dataset ON dataset.id = protocol.dataset_id
    WHERE dataset.slug = %s AND protocol.slug = %s
"""
SUITE_REVISIONS = """
    SELECT dataset.visibility, dataset.key, protocol.revision, suite.id, suite.revision
    FROM benchmark_suite suite JOIN benchmark_suitecolumn part ON part.suite_id = suite.id
    LEFT JOIN benchmark_protocol protocol ON protocol.id = part.protocol_id
    LEFT JOIN benchmark_dataset dataset ON dataset.id = protocol.dataset_id
    WHERE suite.slug = %s ORDER BY part.id
"""


def _key(parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def remember(key: tuple[object, ...], compute: Callable[[], T], *, cache: str = "boards") -> T:
    """The `repr` of `key` must tell apart everything that `compute` depends on."""
    # `get_or_set` would read back what it has just stored.
    name = _key(key)
    if (kept := caches[cache].get(name)) is None:
        caches[cache].set(name, kept := compute())
    return cast(T, kept)


def remember_latest(key: tuple[object, ...], revision: object, compute: Callable[[T | None], T]) -> T:
    """For what is too large to keep once for each revision. `compute` is given what it replaces."""
    name = _key(key)
    if (kept := caches["boards"].get(name)) is None or kept[0] != revision:
        caches["boards"].set(name, kept := (revision, compute(kept and kept[1])))
    return cast(T, kept[1])


def _name_of(request: HttpRequest, dataset: str = "", protocol: str = "", suite: str = "") -> str | None:
    """What a public protocol's or suite's answer is kept under. None for one that is not to be kept."""
    if request.method != "GET":
        return None
    with connection.cursor() as cursor:
        cursor.execute(*((SUITE_REVISIONS, [suite]) if suite else (PROTOCOL_REVISION, [dataset, protocol])))
        revisions = cursor.fetchall()
    is_public = {visibility for visibility, *_ in revisions} == {Visibility.PUBLIC}
    return _key((revisions, request.build_absolute_uri())) if is_public else None


def kept_answer(view: Callable[..., Any]) -> Callable[..., Any]:
    """For a REST view of a board whose answer is the same for all who may see it."""

    @wraps(view)
    def cached(request: HttpRequest, **slugs: str) -> Any:
        name = _name_of(request, **slugs)
        if name and (kept := caches["boards"].get(name)) and _has_no_wrong_token(request):
            return HttpResponse(kept[0], headers=kept[1])
        response = view(request, **slugs)
        if name and response.status_code == HTTPStatus.OK:
            response["Vary"] = "Cookie"
            caches["boards"].set(name, (response.render().content, dict(response.headers)), PAGE_SECONDS)
        return response

    return cached


def _has_no_wrong_token(request: HttpRequest) -> bool:
    try:
        BearerAuthentication().authenticate(request)
    except AuthenticationFailed:
        return False
    return True


def kept_page(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """For a board's page that differs between its readers in the header's menu alone."""

    @wraps(view)
    def cached(request: HttpRequest, **slugs: str) -> HttpResponse:
        name = None if get_messages(request) else _name_of(request, **slugs)
        if name and (kept := caches["boards"].get(name)):
            before, menu, after = kept
            if settings.SESSION_COOKIE_NAME in request.COOKIES:
                menu = _own_menu(request)
            return HttpResponse(MENU_MARK.join([before, menu, after]), headers={"Vary": "Cookie"})
        response = view(request, **slugs)
        if name and response.status_code == HTTPStatus.OK:
            before, _, after = response.content.split(MENU_MARK)
            caches["boards"].set(name, (before, _menu(request, AnonymousUser()), after), PAGE_SECONDS)
        return response

    return cached


def _own_menu(request: HttpRequest) -> bytes:
    """Django checks the session on every request. Only the link to organise can lag, as long as a page."""
    user = request.user
    if not user.is_authenticated:
        return _menu(request, user)
    name = _key(("menu", user.id, user.username, user.is_organiser))
    return cast(bytes, caches["boards"].get_or_set(name, lambda: _menu(request, user), PAGE_SECONDS))


def _menu(request: HttpRequest, user: Viewer) -> bytes:
    return render_to_string("accounts/menu.html", site(request) | {"request": request, "user": user}).encode()
