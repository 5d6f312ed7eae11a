"""Requests that the rules turn down, and why."""

import logging
from collections.abc import Callable
from http import HTTPStatus
from typing import Any, TypeVar

from django.http import HttpRequest

from benchmark.errors.outages import is_denied, is_disk_full, is_duplicate, is_outage
from facebench.tables.limits import megabytes

logger = logging.getLogger(__name__)
# Room for a form's other fields, and all that a request without a file may hold.
FORM_BYTES = 1 << 20
NOT_FOUND = "There is nothing at this address, or it is not yours to see."

View = TypeVar("View", bound=Callable[..., Any])


class Refused(Exception):
    """The message is for the user, and says what they can do."""

    def __init__(
        self, message: str, *, status: int = HTTPStatus.FORBIDDEN, retry_after: int | None = None
    ) -> None:
        super().__init__(message)
        self.status = status
        self.headers = {} if retry_after is None else {"Retry-After": str(retry_after)}


def as_refusal(error: Exception) -> Refused | None:
    if is_disk_full(error):
        message = "The server's disk is full, so nothing was saved. Tell the organiser, and try again later."
        return Refused(message, status=HTTPStatus.INSUFFICIENT_STORAGE)
    if is_denied(error) or isinstance(error, FileNotFoundError):
        fault = "refuses the server access" if is_denied(error) else "lacks a file that this needs"
        logger.error("The file storage %s.", fault, exc_info=error)
        message = f"The file storage {fault}. Tell the organiser: it will not pass by itself."
        return Refused(message, status=HTTPStatus.SERVICE_UNAVAILABLE)
    if is_outage(error):
        logger.warning("The database or the file storage is out of reach (%s).", type(error).__name__)
        message = "The server cannot reach its database or its files just now. Try again in a moment."
        return Refused(message, status=HTTPStatus.SERVICE_UNAVAILABLE, retry_after=5)
    if is_duplicate(error):
        logger.warning("Two requests saved the same name at once.")
        message = "That name was taken just now, by another request. Try again."
        return Refused(message, status=HTTPStatus.CONFLICT)
    return error if isinstance(error, Refused) else None


def over_limit(limit: int) -> str:
    return f"The upload is over the limit of {megabytes(limit)}. Trim it, or compress it."


def require_size(size: int, limit: int) -> None:
    if size > limit:
        raise Refused(over_limit(limit), status=HTTPStatus.REQUEST_ENTITY_TOO_LARGE)


def require_body_size(request: HttpRequest, file_limit: int) -> None:
    """Refuses by the announced length, before a byte of the body is read."""
    length = request.META.get("CONTENT_LENGTH") or ""
    if not length and "Transfer-Encoding" in request.headers:
        raise Refused(
            "Send the body with a Content-Length, not in chunks.", status=HTTPStatus.LENGTH_REQUIRED
        )
    if length.isdecimal():
        require_size(int(length) - (FORM_BYTES if file_limit else 0), file_limit or FORM_BYTES)


def takes_file(limit: Callable[..., int]) -> Callable[[View], View]:
    """Lets a view take a file from a signed-in user. `limit`, called like the view, gives its size."""

    def mark(view: View) -> View:
        view.file_limit = limit  # type: ignore[attr-defined]
        return view

    return mark


def is_api(request: HttpRequest) -> bool:
    return request.path.startswith("/api/v1/")
