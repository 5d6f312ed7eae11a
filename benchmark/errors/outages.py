"""Errors that come from a service being down or full, and so say nothing about a request or a file."""

import errno
from http import HTTPStatus

from django.db import InterfaceError, OperationalError

DATABASE_DOWN = (OperationalError, InterfaceError)
POSTGRESQL_DISK_FULL = "53100"
POSTGRESQL_DUPLICATE = "23505"


class StorageMissing(Exception):
    """This process's storage lacks a truth file, or turns every request down. Its text is for the log."""


def is_disk_full(error: BaseException) -> bool:
    cause = error.__cause__
    return (
        getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        or getattr(cause, "sqlite_errorname", None) == "SQLITE_FULL"
        or getattr(cause, "sqlstate", None) == POSTGRESQL_DISK_FULL
    )


def is_duplicate(error: BaseException) -> bool:
    """Two requests both found a name free, and this one came second."""
    cause = error.__cause__
    return (
        getattr(cause, "sqlite_errorname", None) == "SQLITE_CONSTRAINT_UNIQUE"
        or getattr(cause, "sqlstate", None) == POSTGRESQL_DUPLICATE
    )


def is_bucket_error(error: Exception) -> bool:
    """Told by the error's module, as boto3 may not be installed. A missing object is no such error."""
    return type(error).__module__.startswith(("boto", "s3transfer"))


def is_denied(error: Exception) -> bool:
    """The bucket answered 403. Unlike an outage, that lasts until someone changes a key or a policy."""
    if not is_bucket_error(error):
        return False
    # boto3 may wrap the answer to an upload in an error of its own.
    response = getattr(error, "response", None) or getattr(error.__context__, "response", None)
    return bool(
        response and response.get("ResponseMetadata", {}).get("HTTPStatusCode") == HTTPStatus.FORBIDDEN
    )


def is_outage(error: Exception) -> bool:
    return (
        isinstance(error, (*DATABASE_DOWN, StorageMissing))
        or is_disk_full(error)
        or (is_bucket_error(error) and not is_denied(error))
    )
