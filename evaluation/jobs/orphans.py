"""Deletes the stored files that no row names: what a crash, a refusal or a deleted draft left behind."""

import logging
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from django.core.files.storage import FileSystemStorage, default_storage
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Min, Q
from django.utils import timezone

from benchmark.models import Dataset, Datasets, Protocol, TruthVersion
from evaluation.models import Import, ImportStatus, Job, StoredResult, Submission
from evaluation.submissions.answers import answers_name, made_name, tile_name
from evaluation.submissions.storage import drop_expired_files

logger = logging.getLogger(__name__)
FOLDERS = ("uploads", "answers", "truth", "kits", "materials", "pending")
# A file is stored before its row is, so a young file may yet be named.
YOUNG = timedelta(hours=1)
# For how long an import can be looked at, answered or agreed to.
IMPORT_TIME = timedelta(days=1)
EVERY_SECONDS = 3600
# The worker with the least to do.
QUEUE = "large"
OTHER_DATABASE = (
    "Unnamed files are kept, since the storage holds the answers of submissions that this database does not "
    "know. Is it the right database, and the newest copy? If so, move these out of the storage: %s"
)
_next_sweep = 0.0


def files_of(datasets: Datasets) -> set[str]:
    """Every stored file that these datasets' rows name. A new kind of file must be added here."""
    protocols = Protocol.objects.filter(dataset__in=datasets)
    versions = TruthVersion.objects.filter(protocol__in=protocols)
    # Read before the submissions: a running job has stored answers that its row names only at the end.
    names = set()
    running = Job.objects.filter(submission__protocol__in=protocols)
    for job, submission, arguments in running.values_list("id", "submission", "arguments"):
        names.add(answers_name(submission))
        names.update(tile_name(submission, job, number) for number in range(arguments.get("tiles", 0)))
    made = (
        StoredResult.objects.filter(truth__in=versions)
        .exclude(submission__metric="")
        .exclude(submission__file="")
    )
    names.update(made_name(*row) for row in made.values_list("submission", "truth__truth_file", "split"))
    for rows in (
        versions.values_list("truth_file", "trials_file", "sample_file", "images_file", "kit_file"),
        Submission.objects.filter(protocol__in=protocols).values_list("file", "values_file"),
    ):
        names.update(name for row in rows for name in row)
    for owners in protocols, versions:
        for materials in owners.values_list("materials", flat=True):
            names.update((materials or {}).values())
    imports = Import.objects.filter(Q(dataset=None) | Q(dataset__in=datasets))
    for files in imports.values_list("files", flat=True):
        names.update(stored for stored, _ in files)
    return names - {""}


def delete_unnamed(names: Iterable[str]) -> None:
    for name in set(names) - files_of(Dataset.objects.all()):
        delete(name)


def delete(name: str) -> None:
    default_storage.delete(name)
    if isinstance(default_storage, FileSystemStorage) and name.count("/") > 1:
        with suppress(OSError):
            Path(default_storage.path(name)).parent.rmdir()


def sweep() -> int:
    """Gives how many unnamed files it deleted."""
    drop_expired_files()
    ended = Import.objects.exclude(status=ImportStatus.WORKING)
    ended.filter(created_at__lt=timezone.now() - IMPORT_TIME).delete()
    # Files that are older than the database belong to another one, as after a restore that broke off.
    created = MigrationRecorder(connection).migration_qs.aggregate(first=Min("applied"))["first"]
    until, deleted = timezone.now() - YOUNG, 0
    stored = {name for folder in FOLDERS for name in _files_in(folder)}
    unnamed = stored - files_of(Dataset.objects.all())
    if unknown := _answers_of_unknown_submissions(unnamed):
        logger.warning(OTHER_DATABASE, " ".join(sorted(unknown)))
        unnamed = {name for name in unnamed if name.startswith("pending/")}
    for name in unnamed:
        with suppress(FileNotFoundError):
            if created < default_storage.get_modified_time(name) < until:
                delete(name)
                deleted += 1
    return deleted


def _answers_of_unknown_submissions(names: set[str]) -> set[str]:
    """A submission's row is saved before its answers and never deleted, so another database wrote these."""
    owners = {name: found[1] for name in names if (found := re.match("answers/([0-9a-f-]{36})", name))}
    known = set(map(str, Submission.objects.values_list("id", flat=True))) if owners else set()
    return {name for name, owner in owners.items() if owner not in known}


def sweep_when_due(queue: str) -> None:
    """For a worker with no job."""
    global _next_sweep
    if queue != QUEUE or time.monotonic() < _next_sweep:
        return
    _next_sweep = time.monotonic() + EVERY_SECONDS
    try:
        if deleted := sweep():
            logger.info("Deleted %s stored files that no row names.", deleted)
    except Exception as error:
        logger.warning("Unnamed files wait for the next sweep (%s).", type(error).__name__)


def _files_in(folder: str) -> Iterator[str]:
    with suppress(FileNotFoundError):
        folders, files = default_storage.listdir(folder)
        yield from (f"{folder}/{name}" for name in files)
        for name in folders:
            yield from _files_in(f"{folder}/{name}")
