"""What an organiser does to a dataset. Each action is checked, done and logged in one transaction."""

from functools import partial
from http import HTTPStatus
from typing import Any

from django.db import transaction
from django.db.models import Max, Min
from django.utils import timezone

from benchmark.accounts.models import User
from benchmark.errors.refusals import Refused
from benchmark.models import Dataset, Phase, Protocol, Visibility
from evaluation.jobs.orphans import delete_unnamed, files_of
from evaluation.models import Job, Split, Status, StoredResult, Submission, Work
from evaluation.results.entries import pass_over
from evaluation.submissions.rules import GRACE, in_utc
from evaluation.truths import switching
from evaluation.truths.versions import new_version, store_files


def flagged(dataset: Dataset) -> list[Protocol]:
    """The protocols whose lists give labels away."""
    protocols = dataset.protocols.select_related("truth", "next_truth")
    return [protocol for protocol in protocols if protocol.latest_truth.flagged]


@transaction.atomic
def publish(dataset: Dataset, actor: User | None, visibility: Visibility) -> None:
    dataset.visibility = visibility
    dataset.save(update_fields=["visibility"])
    despite = ", although the leak audit flags it" if flagged(dataset) else ""
    dataset.log(actor, f"Published to: {dataset.get_visibility_display().lower()}{despite}")


@transaction.atomic
def change_rules(protocol: Protocol, changes: dict[str, Any], *, alone: bool = False) -> None:
    """Changes the times or quotas of the protocol's phase or, `alone`, of a copy that it moves into."""
    dataset = protocol.dataset
    dataset.lock_protocols()
    phase = Phase.objects.get(protocols=protocol)
    if changes and alone and phase.protocols.count() > 1:
        phase.pk, phase.slug = None, dataset.free_phase_slug(protocol.slug)
        phase.save()
        Protocol.objects.filter(id=protocol.id).update(phase=phase)
    Phase.objects.filter(id=phase.id).update(**changes)
    dataset.touch_boards()


def unrevealed(protocols: list[Protocol]) -> list[Protocol]:
    return [protocol for protocol in protocols if protocol.sealed and not protocol.revealed_at]


def why_no_reveal(dataset: Dataset, protocols: list[Protocol]) -> str | None:
    """Protocols of one dataset share images, so all are revealed together."""
    if not protocols:
        return "There is nothing left to reveal."
    times = Dataset.objects.filter(id=dataset.id).aggregate(
        granted=Max("teams__closes_at"), arriving_since=Min("arrivals__started_at")
    )
    latest, arriving_since = times["granted"], times["arriving_since"]
    for protocol in protocols:
        if not protocol.phase.closes_at:
            return f"Give {protocol.slug} a closing time first."
        closes_at = max(protocol.phase.closes_at, latest or protocol.phase.closes_at)
        if closes_at > timezone.now():
            return f"{protocol.slug} takes uploads until {in_utc(closes_at)}."
        last_chance = closes_at + GRACE
        if arriving_since and arriving_since < closes_at and timezone.now() < last_chance:
            return f"An upload that began in time is still arriving. It has until {in_utc(last_chance)}."
        if protocol.next_truth_id:
            return f"The correction of {protocol.slug} is not finished."
    uploads = Job.objects.filter(kind=Work.UPLOAD, submission__check_only=False)
    if uploads.filter(submission__protocol__in=protocols).exists():
        return "Some submissions are still being scored."
    return None


def teams_failed_last(protocols: list[Protocol]) -> list[str]:
    """The names of the teams whose last upload to one of these protocols the server could not score."""
    uploads = Submission.objects.filter(protocol__in=protocols, check_only=False, baseline=False)
    rows = uploads.order_by("created_at").values_list("team__name", "protocol", "status")
    last = {(team, protocol): status for team, protocol, status in rows}
    return sorted({team for (team, _), status in last.items() if status == Status.FAILED})


@transaction.atomic
def reveal(dataset: Dataset, actor: User) -> None:
    protocols = unrevealed(dataset.lock_protocols())
    if reason := why_no_reveal(dataset, protocols):
        raise Refused(reason)
    for protocol in protocols:
        pass_over(protocol)
        standing = StoredResult.objects.filter(truth=protocol.truth_id, split=Split.PRIVATE, best=True)
        protocol.submissions.filter(id__in=standing.values("submission")).update(final=True)
        dataset.log(actor, f"Revealed {protocol.slug}")
    Phase.objects.filter(id__in=[each.phase_id for each in protocols]).update(revealed_at=timezone.now())
    dataset.touch_boards()


def require_revealed(protocol: Protocol) -> None:
    if not protocol.sealed or not protocol.revealed_at:
        raise Refused("Only a sealed protocol that is revealed can be turned open.")
    if protocol.next_truth_id:
        raise Refused("The submissions are being rescored. Try again when that is done.")


def turn_open(protocol: Protocol, actor: User) -> None:
    """Rescores on all trials under the open rules, which let participants work the labels out."""
    require_revealed(protocol)
    sealed = protocol.truth
    version = new_version(sealed.load(), sealed=False, primary=sealed.primary)
    store_files(protocol.dataset, version, sealed.load(), sealed)
    with transaction.atomic():
        locked = version.protocol = Protocol.objects.lock(protocol.id)
        if (locked.truth, locked.next_truth) != (sealed, None):
            raise Refused("The truth has just changed. Try again.", status=HTTPStatus.CONFLICT)
        version.materials, version.kit_file = sealed.materials, sealed.kit_file
        version.save()
        switching.adopt(locked, version)
        protocol.dataset.log(actor, f"Turned {protocol.slug} open")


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
