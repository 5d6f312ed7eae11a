"""Making and changing phases, and moving protocols between them. A mistake names its field."""

from datetime import datetime
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction

from benchmark.accounts.models import User
from benchmark.errors.refusals import Refused
from benchmark.models import Phase, Protocol, Visibility
from evaluation.notices.telling import announce, members, tell
from evaluation.submissions.rules import in_utc
from evaluation.truths.versions import has_entries

RULES = ("opens_at", "closes_at", "daily_limit", "total_limit", "feedback")
REVEALED = (
    "The phase {phase} is revealed, so it cannot be reopened, and its rules are a record. To take uploads "
    "again, turn its protocols open."
)
FIXED_FEEDBACK = "so its feedback is fixed: all teams must compete under the same."


@transaction.atomic
def save_phase(phase: Phase, changes: dict[str, Any], actor: User | None) -> None:
    """Makes an unsaved phase, or changes a stored one. Raises ValidationError."""
    dataset, is_new = phase.dataset, not phase.pk
    dataset.lock()
    dataset.lock_protocols()
    if not is_new:
        phase.refresh_from_db()
        changes = {name: value for name, value in changes.items() if value != getattr(phase, name)}
        if not changes:
            return
        _require_open_to(phase, changes)
    slug = changes.get("slug", phase.slug) if is_new else phase.slug
    for name, value in changes.items():
        setattr(phase, name, value)
    if dataset.phases.exclude(id=phase.pk).filter(slug=phase.slug).exists():
        raise ValidationError({"slug": "Another phase has this slug."})
    if phase.opens_at and phase.closes_at and phase.closes_at <= phase.opens_at:
        raise ValidationError({"closes_at": "The close must come after the opening."})
    phase.save()
    dataset.touch_boards()
    listed = "; ".join(
        f"{name} = {_in_words(getattr(phase, name))}" for name in (RULES if is_new else changes)
    )
    dataset.log(actor, f"{'Added' if is_new else 'Edited'} the phase {slug}: {listed}")
    if not is_new and "closes_at" in changes and dataset.visibility != Visibility.DRAFT:
        announce(dataset, f"{phase.name}: {_close_of(phase)}", actor)


def _require_open_to(phase: Phase, changes: dict[str, Any]) -> None:
    if phase.revealed_at and (rule := next((name for name in RULES if name in changes), None)):
        raise ValidationError({rule: REVEALED.format(phase=phase)})
    if "feedback" in changes and has_entries(protocol__phase=phase):
        raise ValidationError({"feedback": f"The phase {phase} has submissions, {FIXED_FEEDBACK}"})


def _in_words(value: Any) -> str:
    return "none" if value is None else in_utc(value) if isinstance(value, datetime) else str(value)


@transaction.atomic
def delete_phase(phase: Phase, actor: User | None, *, heir: Phase | None = None) -> None:
    """The later closes that were granted in it pass to the `heir`, or else end."""
    dataset = phase.dataset
    dataset.lock()
    if phase.protocols.exists():
        raise Refused("Only a phase with no protocols can be deleted. Move them to another first.")
    granted = dataset.teams.filter(late_phase=phase)
    ending = [] if heir else list(granted.order_by("name"))
    # Without its phase, a later close would hold in every phase.
    granted.update(**({"late_phase": heir} if heir else {"closes_at": None}))
    for team in ending:
        tell(members(team), dataset, "Your team's uploads now close as for all.", page="team")
    ended = f", and the later close of {', '.join(map(str, ending))}" if ending else ""
    dataset.log(actor, f"Deleted the phase {phase}{ended}")
    phase.delete()


@transaction.atomic
def change_protocol(protocol: Protocol, changes: dict[str, Any], actor: User | None) -> None:
    """Its title, its description or its phase. Raises ValidationError."""
    dataset = protocol.dataset
    dataset.lock()
    protocol = Protocol.objects.lock(protocol.id)
    changes = {name: value for name, value in changes.items() if value != getattr(protocol, name)}
    if not changes:
        return
    if "phase" in changes:
        _require_movable(protocol, Phase.objects.get(id=changes["phase"].id))
    Protocol.objects.filter(id=protocol.id).update(**changes)
    dataset.touch_boards()
    listed = "; ".join(f"{name} = {str(value)[:80]}" for name, value in changes.items())
    dataset.log(actor, f"Edited {protocol.slug}: {listed}")
    before, now = protocol.phase, changes.get("phase", protocol.phase)
    if before.closes_at != now.closes_at and dataset.visibility != Visibility.DRAFT:
        announce(dataset, f"{protocol.title}: {_close_of(now)}", actor)


def _require_movable(protocol: Protocol, target: Phase) -> None:
    for phase in protocol.phase, target:
        if phase.revealed_at:
            raise ValidationError(
                {"phase": f"The phase {phase} is revealed, so no protocol can leave or join it."}
            )
    if target.feedback != protocol.phase.feedback and has_entries(protocol=protocol):
        raise ValidationError({"phase": f"{protocol.slug} has submissions, {FIXED_FEEDBACK}"})


def _close_of(phase: Phase) -> str:
    return f"the close is now {in_utc(phase.closes_at)}." if phase.closes_at else "there is now no close."
