"""What an organiser does to a dataset. Each action is checked, done and logged in one transaction."""

from functools import partial

from django.db import transaction

from benchmark.accounts.models import User
from benchmark.errors.refusals import Refused
from benchmark.models import Dataset, Protocol, Visibility
from evaluation.jobs.orphans import delete_unnamed, files_of
from evaluation.models import Job, Submission
from evaluation.truths import switching
from evaluation.truths.overlaps import findings


@transaction.atomic
def publish(dataset: Dataset, actor: User | None, visibility: Visibility) -> None:
    dataset.visibility = visibility
    dataset.save(update_fields=["visibility"])
    despite = ", although the leak audit flags it" if findings(dataset) else ""
    action = f"Published to: {dataset.get_visibility_display().lower()}{despite}"
    dataset.log(actor, "Made it a draft again" if visibility == Visibility.DRAFT else action)


@transaction.atomic
def retry(protocol: Protocol, actor: User) -> None:
    protocol = Protocol.objects.lock(protocol.id)
    if failed := switching.rescorings(protocol).failed().count():
        switching.retry(protocol)
        protocol.dataset.log(actor, f"{protocol.slug}: tried the failed rescorings again ({failed:,})")


@transaction.atomic
def give_up_answers(protocol: Protocol, actor: User, lost: list[Job]) -> None:
    """These submissions keep their last results, marked, and hold up no correction any more."""
    protocol = Protocol.objects.lock(protocol.id)
    if lost := [job for job in switching.lost_answers(protocol) if job in lost]:
        switching.go_on_without(protocol, lost)
        ids = ", ".join(str(job.submission_id) for job in lost)
        protocol.dataset.log(actor, f"{protocol.slug}: went on without the lost answers of {ids}")


def require_unused_draft(dataset: Dataset) -> None:
    if (
        dataset.visibility != Visibility.DRAFT
        or Submission.objects.filter(protocol__dataset=dataset, baseline=False).exists()
    ):
        raise Refused("Only a draft with no submissions can be deleted.")


@transaction.atomic
def discard(dataset: Dataset) -> None:
    """Frees the slug of a draft that went wrong, and deletes its files."""
    dataset.lock()
    dataset.lock_protocols()
    require_unused_draft(dataset)
    files = files_of(Dataset.objects.filter(id=dataset.id))
    Submission.objects.filter(protocol__dataset=dataset).delete()
    dataset.delete()
    # Datasets that an older facebench imported may share files.
    transaction.on_commit(partial(delete_unnamed, files), robust=True)


def why_kept(protocol: Protocol) -> str | None:
    """None where it can be deleted."""
    if protocol.submissions.filter(baseline=False, check_only=False).exists() or protocol.revealed_at:
        return "A protocol with submissions, or one that is revealed, cannot be deleted."
    if column := protocol.suite_columns.first():
        return f"To delete it, first take it out of the suite {column.suite}."
    return "A dataset keeps its only protocol." if protocol.dataset.protocols.count() == 1 else None


@transaction.atomic
def delete_protocol(protocol: Protocol, actor: User) -> None:
    """For one that was imported under a wrong name or option."""
    dataset = protocol.dataset
    dataset.lock()
    dataset.lock_protocols()
    if reason := why_kept(protocol):
        raise Refused(reason)
    files = files_of(Dataset.objects.filter(id=dataset.id))
    protocol.submissions.all().delete()
    dataset.log(actor, f"Deleted the protocol {protocol.slug}")
    protocol.delete()
    dataset.import_records.filter(protocols=None).delete()
    dataset.touch_boards()
    transaction.on_commit(partial(delete_unnamed, files), robust=True)
