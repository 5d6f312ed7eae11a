"""Starts Django for the commands and processes that need it. What stops that is said in one line."""

import os

import click
import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import DatabaseError, connection

from benchmark.config.home import home_lock

# Any number will do, as long as every machine uses the same.
MIGRATION_LOCK = 5500


def start() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "benchmark.config.settings"
    try:
        django.setup()
    except ImproperlyConfigured as error:
        raise click.ClickException(str(error)) from None


def start_and_migrate(*, repairing: bool = False) -> None:
    """`repairing` is for the command that can put lost truth files back."""
    start()
    with home_lock():
        try:
            if connection.vendor == "postgresql":
                connection.cursor().execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
            call_command("migrate", verbosity=0, skip_checks=True)
            _require_storage(repairing=repairing)
        except DatabaseError as error:
            name = "FACEBENCH_HOME" if connection.vendor == "sqlite" else "FACEBENCH_DATABASE_URL"
            raise click.ClickException(f"Cannot use the database of {name}: {_first_line(error)}") from None
        finally:
            # Closing frees the advisory lock.
            connection.close()


def _require_storage(*, repairing: bool) -> None:
    from django.core.files.storage import default_storage

    from benchmark.errors.outages import is_bucket_error
    from benchmark.models import Protocol
    from benchmark.storage.files import FORMAT, stored_format

    try:
        protocols = Protocol.objects.select_related("dataset", "truth")
        lost = [each for each in protocols if not default_storage.exists(each.truth.truth_file)]
        # Where not even a list of trials is left, this is more likely the wrong storage than a damaged one.
        if lost and len(lost) == len(protocols):
            signs = [each.truth.trials_file or each.truth.images_file for each in lost]
            signs += ["format"] * repairing
            if not any(map(default_storage.exists, signs)):
                raise click.ClickException(
                    "The database's files are not in this storage. Give every process the same "
                    "FACEBENCH_STORAGE_URL or, without one, the same FACEBENCH_HOME. If the files are lost, "
                    "restore a backup, or import the same lists again."
                )
        for protocol in [] if repairing else lost:
            click.echo(f"The truth file of {protocol} is lost. Import the same files again.", err=True)
        found = stored_format()
    except Exception as error:
        if isinstance(error, OSError | ValueError) or is_bucket_error(error):
            raise click.ClickException(f"Cannot use the file storage: {_first_line(error)}") from None
        raise
    if found != FORMAT:
        raise click.ClickException(f"The stored files have format {found}. This facebench reads {FORMAT}.")


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]
