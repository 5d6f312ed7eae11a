"""An import or a correction from the web, as a job. One that is killed starts again from its stored files."""

import secrets
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import QuerySet

from benchmark.accounts.models import User
from benchmark.errors.refusals import Refused
from benchmark.models import Dataset, Visibility
from benchmark.storage.files import local_path
from evaluation.jobs.queue import ATTEMPTS, add_job, finish, held, is_spent
from evaluation.jobs.watch import watched
from evaluation.models import Import, ImportStatus, Job, Work
from evaluation.truths import corrections
from evaluation.truths.importing import Choices, plan_import, save_import
from facebench.tables.problems import Problem, Rejected, Unclear

STEPS = (
    "Waiting for a worker",
    "Reading and checking the lists",
    "Working out what changes",
    "Storing the truth",
)
READING, PREVIEWING, STORING = 1, 2, 3
GIVEN_UP = Problem(
    f"In {ATTEMPTS} attempts this passed the worker's cap on time or memory, or met an error. The server's "
    "log says which. Its operator can run `facebench import`, which has no cap."
)
# Of a user's imports that are not at work. The sweep deletes the files of older ones.
KEPT = 5
Files = list[list[str]]


def hold(uploads: Sequence["UploadedFile[bytes]"]) -> Files:
    return [
        [default_storage.save(f"pending/{secrets.token_hex(16)}", f), f.name or "upload"] for f in uploads
    ]


def held_files(user: User, key: str) -> Files:
    """The files of an earlier import, to try again with other choices."""
    try:
        earlier = user.imports.filter(id=key).first()
    except ValidationError:
        earlier = None
    if not (earlier and earlier.files and all(default_storage.exists(name) for name, _ in earlier.files)):
        raise Refused("These files are no longer held. Upload them again.", status=HTTPStatus.CONFLICT)
    return list(earlier.files)


def unfinished(user: User) -> QuerySet[Import]:
    found = user.imports.filter(status__in=[ImportStatus.WORKING, ImportStatus.ASKING])
    return found.select_related("dataset").order_by("created_at")


def key_of(wanted: Import) -> str:
    return f"import {wanted.id}"


@transaction.atomic
def start(wanted: Import) -> Import:
    """Saves the import and queues it."""
    ended = wanted.user.imports.exclude(status=ImportStatus.WORKING).order_by("-created_at")
    Import.objects.filter(id__in=list(ended.values_list("id", flat=True)[KEPT:])).delete()
    wanted.status, wanted.step = ImportStatus.WORKING, 0
    wanted.save()
    # Its size is not known until it is read, so it must hold up no small upload.
    owner = f"user {wanted.user_id}"
    add_job(Work.IMPORT, key_of(wanted), {"import": str(wanted.id)}, queue="large", owner=owner)
    return wanted


def run(job: Job) -> None:
    wanted = Import.objects.filter(id=job.arguments["import"]).first()
    outcome: dict[str, Any] = {}
    try:
        if is_spent(job):
            raise Rejected(GIVEN_UP)
        if wanted:
            with watched(job):
                outcome = _carry_out(job, wanted)
    except Rejected as rejected:
        outcome = {
            "status": ImportStatus.REJECTED,
            "messages": list(map(str, rejected.problems)),
            "question": asdict(rejected.question) if isinstance(rejected, Unclear) else None,
        }
    with transaction.atomic():
        if finish(job) and wanted:
            Import.objects.filter(id=wanted.id).update(**outcome)
            if outcome["status"] == ImportStatus.DONE:
                _delete_files(wanted)


@dataclass(frozen=True)
class _Change:
    """What is worked out and not yet done. `make` gives the dataset, and a sentence on what it did."""

    preview: Callable[[], list[str]]
    corrections: Iterable[corrections.Correction]
    make: Callable[[], tuple[Dataset, str]]


def _carry_out(job: Job, wanted: Import) -> dict[str, Any]:
    """The fields to save. An attempt after one that was killed past its commit finds nothing to change."""

    def reach(step: int) -> None:
        Import.objects.filter(id=wanted.id, status=ImportStatus.WORKING).update(step=step)

    reach(READING)
    change = _way_back(wanted) if wanted.back_to_id else _from_files(wanted)
    if wanted.dataset_id:
        reach(PREVIEWING)
        preview, earlier = change.preview(), [each.earlier.id for each in change.corrections]
        if preview and not (
            wanted.agreed and (preview, earlier) == (wanted.preview, wanted.earlier_versions)
        ):
            return {"status": ImportStatus.ASKING, "preview": preview, "earlier_versions": earlier}
    if not held(job).exists():
        return {}
    reach(STORING)
    dataset, done = change.make()
    return {"status": ImportStatus.DONE, "dataset": dataset, "messages": [done], "files": []}


def _from_files(wanted: Import) -> _Change:
    dataset = wanted.dataset or _new_dataset(wanted)
    with _paths(wanted.files) as paths:
        plan = plan_import(dataset, paths, Choices(**wanted.choices))

    def make() -> tuple[Dataset, str]:
        outcomes = save_import(plan, wanted.user)
        if not wanted.dataset_id:
            return dataset, f"Imported {', '.join(outcomes)}."
        return dataset, "; ".join(f"{slug}: {outcome}" for slug, outcome in outcomes.items()) + "."

    return _Change(plan.preview, plan.corrections.values(), make)


def _new_dataset(wanted: Import) -> Dataset:
    """Its key was drawn with the import, so a later attempt knows a dataset that an earlier one made."""
    named = {name: wanted.fields[name] for name in ("slug", "key")}
    return Dataset.objects.filter(**named).first() or Dataset(
        title=wanted.fields["title"], kind=wanted.fields["kind"], visibility=Visibility.DRAFT, **named
    )


def _way_back(wanted: Import) -> _Change:
    version = wanted.back_to
    assert version
    assert version.protocol
    protocol = version.protocol
    there = wanted.agreed and protocol.latest_truth == version
    changes = [] if there else [corrections.way_back(protocol, version)]

    def make() -> tuple[Dataset, str]:
        for correction in changes:
            corrections.go_back(correction, wanted.user)
        return protocol.dataset, f"{protocol.slug} goes back to version {version}."

    return _Change(partial(corrections.previews, changes), changes, make)


@contextmanager
def _paths(files: Files) -> Iterator[list[Path]]:
    """The stored files under their own names, by which a dataset's lists are told apart."""
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        paths = [Path(folder, str(place), Path(name).name) for place, (_, name) in enumerate(files)]
        for path, (stored, _) in zip(paths, files, strict=True):
            path.parent.mkdir()
            path.symlink_to(stack.enter_context(local_path(stored)).absolute())
        yield paths


def _delete_files(done: Import) -> None:
    needed = {name for each in unfinished(done.user) for name, _ in each.files}
    for name in {name for name, _ in done.files} - needed:
        transaction.on_commit(partial(default_storage.delete, name), robust=True)
