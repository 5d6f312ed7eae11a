"""What an organiser does to a dataset. Each action is checked, done and logged in one transaction."""

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from benchmark.accounts.models import Entrant, Team, User
from benchmark.accounts.signup import new_password
from benchmark.errors.refusals import Refused
from benchmark.models import Dataset, Protocol, Visibility
from evaluation.models import Job, Split, StoredResult, Submission
from evaluation.results.standings import change, settle
from evaluation.submissions.rules import in_utc
from evaluation.truths.versions import adopt, store_version


def _lock_protocols(dataset: Dataset) -> list[Protocol]:
    return list(dataset.protocols.select_for_update(no_key=True).order_by("id"))


def why_no_reveal(dataset: Dataset, protocols: list[Protocol]) -> str | None:
    """Protocols of one dataset share images, so all are revealed together."""
    latest = dataset.teams.aggregate(latest=Max("closes_at"))["latest"]
    for protocol in protocols:
        if not protocol.closes_at:
            return f"Give {protocol.slug} a closing time first."
        closes_at = max(protocol.closes_at, latest or protocol.closes_at)
        if closes_at > timezone.now():
            return f"{protocol.slug} takes uploads until {in_utc(closes_at)}."
    if Job.objects.filter(submission__protocol__in=protocols, submission__check_only=False).exists():
        return "Some submissions are still being scored."
    return None


@transaction.atomic
def reveal(dataset: Dataset, actor: User) -> None:
    protocols = [
        protocol for protocol in _lock_protocols(dataset) if protocol.sealed and not protocol.revealed_at
    ]
    if reason := why_no_reveal(dataset, protocols):
        raise Refused(reason)
    for protocol in protocols:
        # Whatever stands now is fixed as final, so that no later deletion can swap it for a luckier one.
        standing = StoredResult.objects.filter(truth=protocol.truth_id, split=Split.PRIVATE, best=True)
        protocol.submissions.filter(id__in=standing.values("submission")).update(final=True)
        protocol.revealed_at = timezone.now()
        protocol.save(update_fields=["revealed_at"])
        dataset.log(actor, f"Revealed {protocol.slug}")
    dataset.touch_boards()


def turn_open(protocol: Protocol, actor: User) -> None:
    """Rescores on all trials under the open rules, which let participants work the labels out."""
    if not protocol.sealed or not protocol.revealed_at:
        raise Refused("Only a sealed protocol that is revealed can be turned open.")
    latest = protocol.truths[-1]
    version = store_version(latest.load(), sealed=False, primary=latest.primary)
    with transaction.atomic():
        locked = Protocol.objects.lock(protocol.id)
        if locked.truths != [latest]:
            raise Refused("The submissions are being rescored. Try again when that is done.")
        Protocol.objects.filter(id=protocol.id).update(contest_truth=latest)
        adopt(locked, version)
        protocol.dataset.log(actor, f"Turned {protocol.slug} open")


@transaction.atomic
def approve(entrant: Entrant, actor: User, *, approved: bool) -> None:
    Entrant.objects.filter(id=entrant.id).update(approved=approved)
    entrant.dataset.log(actor, f"{'Approved' if approved else 'Suspended'} {entrant}")


@transaction.atomic
def rule_on_team(team: Team, actor: User) -> None:
    """Saves the team's granted slots, later close and ban."""
    team.save(update_fields=["extra_slots", "closes_at", "ban_reason"])
    for protocol in _lock_protocols(team.dataset):
        settle(
            protocol, team.id, set(team.submissions.filter(protocol=protocol).values_list("name", flat=True))
        )
    close = in_utc(team.closes_at) if team.closes_at else "as for all"
    ban = f"banned: {team.ban_reason}" if team.ban_reason else "not banned"
    team.dataset.log(actor, f"Team {team}: {team.extra_slots} extra slots, closing {close}, {ban}")


@transaction.atomic
def hide(submission: Submission, actor: User, reason: str) -> None:
    """An empty reason shows it again."""
    # Before the reveal the team may pick another; after it, nothing takes this one's place.
    unpick = {"final": False} if reason and not submission.protocol.revealed_at else {}
    change(submission, hidden_reason=reason, **unpick)
    what = f"{submission} by {submission.team} ({submission.id})"
    submission.protocol.dataset.log(actor, f"Hid {what}: {reason}" if reason else f"Restored {what}")


def may_reset(user: User, actor: User) -> bool:
    """Anyone can be put on a roster, so being on one cannot be enough to take over an account."""
    elsewhere = user.entries.exclude(dataset__organisers=actor)
    return user.made_by_id == actor.id and not (
        user.is_organiser or user.organises.exists() or elsewhere.exists()
    )


def reset_password(entrant: Entrant, actor: User) -> str:
    if not may_reset(entrant.user, actor):
        raise Refused(
            "You can reset only accounts that your roster made and that take part in your datasets alone. "
            "The server's operator can reset any."
        )
    entrant.dataset.log(actor, f"Reset the password of {entrant}")
    return new_password(entrant.user)


@transaction.atomic
def discard(dataset: Dataset) -> None:
    """Frees the slug of a draft that went wrong. Its files stay, as other datasets may share them."""
    protocols = _lock_protocols(dataset)
    if dataset.visibility != Visibility.DRAFT or Submission.objects.filter(protocol__in=protocols).exists():
        raise Refused("Only a draft with no submissions can be deleted.")
    dataset.delete()
