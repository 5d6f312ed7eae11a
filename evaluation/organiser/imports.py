"""An import, a correction or a challenge file from the web, as a job. A killed one starts again."""

import secrets
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, replace
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404

from benchmark.accounts.models import User
from benchmark.errors.refusals import Refused
from benchmark.models import Dataset, Protocol, Visibility
from benchmark.storage.files import local_path
from evaluation.challenges.applying import Options, apply
from evaluation.challenges.file import read_challenge
from evaluation.jobs.queue import ATTEMPTS, add_job, finish, held, is_spent
from evaluation.jobs.watch import watched
from evaluation.models import Import, ImportStatus, Job, Work
from evaluation.organiser.import_forms import OPTIONS, FilesForm, NewDatasetForm
from evaluation.organiser.wording import reworded
from evaluation.truths import corrections
from evaluation.truths.choices import Choices, Named
from evaluation.truths.importing import Batch, save_import
from evaluation.truths.planning import plan_import
from facebench.datasets.table.first_rows import first_rows
from facebench.tables.problems import Problem, Question, Rejected, Unclear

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


def find(user: User, id: UUID) -> Import:
    found = get_object_or_404(user.imports, id=id)
    if found.dataset and not found.dataset.is_organised_by(user):
        raise Http404
    return found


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


def start_from(
    form: FilesForm, user: User, dataset: Dataset | None, files: Files, *, look: bool = False
) -> Import:
    """The form is valid. With `look`, the import only shows the table's first rows."""
    fields = {name: form.data[name] for name in form.fields if name in form.data}
    if isinstance(form, NewDatasetForm):
        fields |= {name: getattr(form.instance, name) for name in ("title", "slug", "key")}
    target = form.target() | {"look": look}
    return start(
        Import(
            user=user,
            dataset=dataset,
            files=files,
            fields=fields,
            choices=vars(form.choices()),
            target=target,
        )
    )


def start_ranking_by(protocol: Protocol, metric: str, user: User) -> Import:
    target = {"protocol": protocol.slug}
    return start(Import(user=user, dataset=protocol.dataset, target=target, choices={"primary": metric}))


@transaction.atomic
def agree(asked: Import, confirm: Callable[[Import], None] = lambda asking: None) -> bool:
    """Lets it go ahead as previewed, unless `confirm` raises. False where it asks nothing."""
    asking = Import.objects.select_for_update().filter(id=asked.id, status=ImportStatus.ASKING).first()
    if asking:
        confirm(asking)
        asking.agreed = True
        start(asking)
    return bool(asking)


def run(job: Job) -> None:
    wanted = Import.objects.filter(id=job.arguments["import"]).first()
    outcome: dict[str, Any] = {}
    try:
        if is_spent(job):
            raise Rejected(GIVEN_UP)
        if wanted:
            with watched(job):
                outcome = _apply(wanted) if wanted.challenge else _carry_out(job, wanted)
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


def _apply(wanted: Import) -> dict[str, Any]:
    Import.objects.filter(id=wanted.id).update(step=READING)
    with _paths(wanted.files) as paths:
        sent = dict(zip(wanted.target["paths"], paths, strict=True))
        outcome = apply(read_challenge(wanted.challenge), sent.get, wanted.user, Options(**wanted.choices))
    told = {"preview": outcome.changes, "messages": outcome.notes}
    return {"status": ImportStatus.DONE, "dataset": outcome.dataset, "files": [], **told}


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
    change = _from_files(wanted) if wanted.files else _without_files(wanted)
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
    dataset, kind = wanted.dataset or _new_dataset(wanted), wanted.target.get("kind", "")
    named = [Named(**each) for each in wanted.target.get("named", [])]
    with _paths(wanted.files) as paths:
        try:
            if wanted.target.get("look"):
                raise Rejected
            plan = plan_import(dataset, paths, Choices(**wanted.choices), kind=kind, named=named)
        except Rejected as rejected:
            raise _for_the_form(rejected, first_rows(kind or _kind_of(dataset, named), paths)) from None
    batch = Batch.of(dataset, plan)

    def make() -> tuple[Dataset, str]:
        outcomes = save_import(batch, wanted.user)
        if not wanted.dataset_id:
            return dataset, f"Imported {', '.join(outcomes)}."
        return dataset, "; ".join(f"{slug}: {outcome}" for slug, outcome in outcomes.items()) + "."

    def preview() -> list[str]:
        """A new protocol is what was asked for, unless the audit has something to say."""
        adds_only = named and not batch.corrections and not batch.newly_flagged
        return [] if adds_only else batch.preview()

    return _Change(preview, batch.corrections, make)


def _kind_of(dataset: Dataset, named: Sequence[Named]) -> str:
    return dataset.protocols.get(slug=named[0].slug).imported.kind if named else dataset.kind


def _for_the_form(rejected: Rejected, rows: Question | None) -> Rejected:
    """In the form's own words, and with the table's first rows to say its columns by."""
    problems = [replace(each, message=reworded(each.message, OPTIONS)) for each in rejected.problems]
    if question := rejected.question if isinstance(rejected, Unclear) else rows:
        return Unclear(*problems, question=question)
    return Rejected(*problems or [Problem("Only a table or a pair-list with columns has columns to choose.")])


def _new_dataset(wanted: Import) -> Dataset:
    """Its key was drawn with the import, so a later attempt knows a dataset that an earlier one made."""
    named = {name: wanted.fields[name] for name in ("slug", "key")}
    new = Dataset(title=wanted.fields["title"], visibility=Visibility.DRAFT, **named)
    return Dataset.objects.filter(**named).first() or new


def _without_files(wanted: Import) -> _Change:
    """A return to an earlier version, or another metric to rank by."""
    assert wanted.dataset
    protocol, version = wanted.dataset.protocols.get(slug=wanted.target["protocol"]), wanted.back_to
    if not version:
        correction = corrections.other_metric(protocol, wanted.choices["primary"])
        ranking = correction.version if correction else protocol.latest_truth
        done = f"{protocol.slug} is ranked by {ranking.primary_title}."
    else:
        there = wanted.agreed and protocol.latest_truth == version
        correction = None if there else corrections.way_back(protocol, version)
        done = f"{protocol.slug} goes back to version {version}."
    changes = [correction] if correction else []

    def make() -> tuple[Dataset, str]:
        for each in changes:
            corrections.make_alone(each, wanted.user)
        return protocol.dataset, done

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
