"""Keeps a row for each upload to a contest while its request lasts, so that every web process knows of it."""

from contextlib import suppress
from typing import Any

from django.db import DatabaseError
from django.utils import timezone

from benchmark.accounts.models import Arrival
from benchmark.config.connection_pool import STARTED
from benchmark.models import Protocol


def begin(request: Any, dataset: str) -> None:
    """Call it before the request's body is read."""
    if "Authorization" not in request.headers and not request.user.is_authenticated:
        return
    running = Protocol.objects.filter(dataset__slug=dataset, truth__sealed=True, phase__revealed_at=None)
    if found := running.values_list("dataset", flat=True).first():
        started_at = request.META.get(STARTED) or timezone.now()
        request.arrival = Arrival.objects.create(dataset_id=found, started_at=started_at)


def end(request: Any) -> None:
    """A row that an outage leaves behind holds the reveal back only until the grace is over."""
    if arrival := getattr(request, "arrival", None):
        with suppress(DatabaseError):
            arrival.delete()
