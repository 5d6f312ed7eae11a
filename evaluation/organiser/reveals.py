"""The end of a contest: revealing a phase, and turning a revealed protocol open."""

from http import HTTPStatus

from django.db import transaction
from django.db.models import Min
from django.utils import timezone

from benchmark.accounts.models import User
from benchmark.errors.refusals import Refused
from benchmark.models import Phase, Protocol
from evaluation.models import Job, Split, Status, StoredResult, Submission, Work
from evaluation.results.entries import pass_over
from evaluation.submissions.rules import GRACE, closing_time, in_utc
from evaluation.truths import switching
from evaluation.truths.overlaps import hidden_beside, revealed_together
from evaluation.truths.versions import new_version, store_files


def to_reveal(phase: Phase) -> list[Protocol]:
    """Its hidden protocols, and those of any phase that shares images with it."""
    found = Protocol.objects.filter(phase__in=revealed_together(phase)).select_related("phase", "truth")
    return [protocol for protocol in found if protocol.hidden]


def why_no_reveal(phase: Phase, protocols: list[Protocol]) -> str | None:
    if not protocols:
        return f"The phase {phase} has nothing left to reveal."
    for protocol in sorted(protocols, key=lambda each: each.phase != phase):
        if reason := _why_running(protocol):
            shared = f"{phase} shares images with {protocol.phase}, so both are revealed together. "
            return reason if protocol.phase == phase else shared + reason
    uploads = Job.objects.filter(kind=Work.UPLOAD, submission__check_only=False)
    if uploads.filter(submission__protocol__in=protocols).exists():
        return "Some submissions are still being scored."
    return None


def _why_running(protocol: Protocol) -> str | None:
    dataset, now, closes_at = protocol.dataset, timezone.now(), protocol.phase.closes_at
    if not closes_at:
        return f"Give the phase {protocol.phase} a closing time first."
    if closes_at > now:
        return f"The phase {protocol.phase} takes uploads until {in_utc(closes_at)}."
    granted = dataset.teams.filter(closes_at__gt=closes_at, ban_reason="", suspended=False)
    for team in granted.order_by("closes_at"):
        closes_at = max(closes_at, closing_time(protocol, team) or closes_at)
        if closes_at > now:
            return f"Team {team} was granted a later close, and takes part until {in_utc(closes_at)}."
    arriving_since = dataset.arrivals.aggregate(since=Min("started_at"))["since"]
    if arriving_since and arriving_since < closes_at and now < closes_at + GRACE:
        return f"An upload that began in time is still arriving. It has until {in_utc(closes_at + GRACE)}."
    return f"The correction of {protocol.slug} is not finished." if protocol.next_truth_id else None


def teams_failed_last(protocols: list[Protocol]) -> list[str]:
    """The names of the teams whose last upload to one of these protocols the server could not score."""
    uploads = Submission.objects.filter(protocol__in=protocols, check_only=False, baseline=False)
    rows = uploads.order_by("created_at").values_list("team__name", "protocol", "status")
    last = {(team, protocol): status for team, protocol, status in rows}
    return sorted({team for (team, _), status in last.items() if status == Status.FAILED})


@transaction.atomic
def reveal(phase: Phase, actor: User) -> None:
    dataset = phase.dataset
    dataset.lock()
    dataset.lock_protocols()
    protocols = to_reveal(phase)
    if reason := why_no_reveal(phase, protocols):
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
    if hidden := hidden_beside([protocol]):
        raise Refused(f"{protocol.slug} shares images with {hidden[0].slug}. Reveal that one first.")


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
