"""The cache in which sign-ins and sign-ups are counted."""

from collections.abc import Callable
from typing import Any

from django.core.cache.backends.db import DatabaseCache
from django.db import connection, transaction

from benchmark.errors.outages import DATABASE_DOWN


class StrictDatabaseCache(DatabaseCache):
    """Raises when the database is full or away.

    Django's own cache only returns False, which allauth takes for a lock that is held, and waits.
    """

    def _base_set(self, *args: Any, **kwargs: Any) -> bool:
        errors = []

        def note_outage(execute: Callable[..., Any], *query: Any) -> Any:
            try:
                return execute(*query)
            except DATABASE_DOWN as error:
                errors.append(error)
                raise

        # This transaction makes the commit happen here, where its error is not caught.
        with transaction.atomic(), connection.execute_wrapper(note_outage):
            stored: bool = super()._base_set(*args, **kwargs)  # type: ignore[misc]
            if errors:
                raise errors[0]
        return stored
