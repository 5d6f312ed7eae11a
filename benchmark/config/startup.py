"""Starts Django for the commands and processes that need it."""

import os

import django
from django.core.management import call_command

from benchmark.config.home import home_lock

# Any number will do, as long as every machine uses the same.
MIGRATION_LOCK = 5500


def start() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "benchmark.config.settings"
    django.setup()


def start_and_migrate() -> None:
    start()
    from django.db import connection

    with home_lock():
        if connection.vendor == "postgresql":
            connection.cursor().execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
        call_command("migrate", verbosity=0, skip_checks=True)
        # Closing frees the advisory lock.
        connection.close()
