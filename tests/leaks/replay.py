"""Runs a contest so that a second run gives the same bytes, but for what its twin changes."""

import os
import random
import tempfile
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import pytest
from django.conf import settings
from django.core.cache import caches
from django.db import transaction
from django.test import override_settings
from django.utils.timesince import timeuntil

from tests.world import World

NOW = datetime.now(UTC)


class Clock(datetime):
    """Stands still, but for a minute that passes after each upload."""

    seconds = 0

    @classmethod
    def now(cls, tz=None):
        return datetime.fromtimestamp(int(NOW.timestamp()) + cls.seconds, tz)


class RepeatableWorld(World):
    def __init__(self, folder):
        super().__init__(folder)
        self.random = random.Random()

    def begin(self, step):
        """A step's random ids and tokens follow from its name, whatever was drawn before it."""
        self.random.seed(step)

    def user(self, name, *protocols, **fields):
        self.begin(f"{name} at {Clock.seconds}")
        user = super().user(name, *protocols, **fields)
        self.begin(f"after {name} at {Clock.seconds}")
        return user

    def queue(self, team, protocol, *arguments, **fields):
        # The submission's id is drawn before its user is looked up.
        self.begin(f"upload at {Clock.seconds}")
        submission = super().queue(team, protocol, *arguments, **fields)
        Clock.seconds += 60
        return submission

    def embed(self, *arguments, **fields):
        response = super().embed(*arguments, **fields)
        Clock.seconds += 60
        return response


@contextmanager
def replayed(folder):
    """An empty server with a fixed clock and fixed random ids, whose rows are gone afterwards."""
    folder = Path(tempfile.mkdtemp(dir=folder))
    world = RepeatableWorld(folder)
    storage = settings.STORAGES["default"] | {"OPTIONS": {"location": folder / "files"}}
    with (
        pytest.MonkeyPatch.context() as patch,
        override_settings(STORAGES=settings.STORAGES | {"default": storage}),
        transaction.atomic(),
    ):
        patch.setattr(os, "urandom", world.random.randbytes)
        patch.setattr(random, "_urandom", world.random.randbytes)
        patch.setattr("django.utils.timezone.datetime", Clock)
        patch.setattr(
            "django.template.defaultfilters.timeuntil", lambda until, _: timeuntil(until, Clock.now(UTC))
        )
        patch.setattr(Clock, "seconds", 0)
        caches["boards"].clear()
        yield world
        transaction.set_rollback(True)
