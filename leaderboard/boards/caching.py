"""Boards are derived on reading and kept until their protocol's revision rises."""

import hashlib
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from django.conf import settings
from django.core.cache import caches
from django.db import connection
from django.http import HttpRequest, HttpResponse

T = TypeVar("T")
# A page also says whether its protocol is open yet, which no revision marks.
PAGE_SECONDS = 30
# Plain SQL, since building the query through the ORM would take longer than all the rest of a cached answer.
PUBLIC_REVISION = """
    SELECT dataset.key, protocol.revision
    FROM benchmark_protocol protocol JOIN benchmark_dataset dataset ON dataset.id = protocol.dataset_id
    WHERE dataset.slug = %s AND protocol.slug = %s AND dataset.visibility = 'public'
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


def same_for_visitors(view: Callable[..., Any]) -> Callable[..., Any]:
    """Keeps a public protocol's whole answer for those who are not signed in."""

    @wraps(view)
    def cached(request: HttpRequest, dataset: str, protocol: str) -> Any:
        revision = None
        personal = request.COOKIES.keys() & {settings.SESSION_COOKIE_NAME, "messages"}
        if request.method == "GET" and not personal and "HTTP_AUTHORIZATION" not in request.META:
            with connection.cursor() as cursor:
                cursor.execute(PUBLIC_REVISION, [dataset, protocol])
                revision = cursor.fetchone()
        if not revision:
            return view(request, dataset=dataset, protocol=protocol)
        key = _key((revision, request.build_absolute_uri()))
        if kept := caches["boards"].get(key):
            return HttpResponse(*kept, headers={"Vary": "Cookie"})
        response = view(request, dataset=dataset, protocol=protocol)
        if response.status_code == 200:
            if hasattr(response, "render"):
                response.render()
            caches["boards"].set(key, (response.content, response["Content-Type"]), PAGE_SECONDS)
        return response

    return cached
