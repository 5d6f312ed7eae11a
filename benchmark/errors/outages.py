"""Errors that come from a service being down or full, and so say nothing about a request or a file."""

import errno

from django.db import InterfaceError, OperationalError

DATABASE_DOWN = (OperationalError, InterfaceError)
POSTGRESQL_DISK_FULL = "53100"
POSTGRESQL_DUPLICATE = "23505"


class StorageMissing(Exception):
    """This process's storage does not hold the database's files."""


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
    """By module, as boto3 may not be installed. A missing object is a FileNotFoundError instead."""
    return type(error).__module__.startswith(("boto", "s3transfer"))


def is_outage(error: Exception) -> bool:
    return (
        isinstance(error, (*DATABASE_DOWN, StorageMissing)) or is_disk_full(error) or is_bucket_error(error)
    )
