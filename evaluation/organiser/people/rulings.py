"""Rulings on teams and their submissions. Each is logged and told to the team, and can be undone."""

from collections.abc import Collection, Iterator
from datetime import datetime
from http import HTTPStatus
from typing import Any

from django.db import transaction

from benchmark.accounts.models import Team, User
from benchmark.errors.refusals import Refused
from benchmark.models import Dataset, Phase, Protocol
from evaluation.models import Submission
from evaluation.notices.telling import members, tell
from evaluation.results.standings import settle
from evaluation.submissions.rules import in_utc
from facebench.tables.problems import counted


def settle_team(team: Team) -> None:
    for protocol in team.dataset.lock_protocols():
        names = team.submissions.filter(protocol=protocol).values_list("name", flat=True)
        settle(protocol, team.id, set(names))


def why_no_later_close(dataset: Dataset, closes_at: datetime, phase: Phase | None) -> str | None:
    """`phase` may be left out where the dataset has only one."""
    if not (phase := phase or _only_phase(dataset)):
        slugs = ", ".join(dataset.phases.values_list("slug", flat=True))
        return f"Say which phase the later close is for: {slugs}."
    name = "The dataset" if _only_phase(dataset) else f"The phase {phase}"
    if phase.revealed_at:
        return f"{name} is revealed, so its entries are fixed."
    if not phase.closes_at:
        return f"{name} has no close, so no team needs a later one."
    if closes_at <= phase.closes_at:
        return f"{name} closes for all at {in_utc(phase.closes_at)}. A team's later close must be after that."
    return None


def _only_phase(dataset: Dataset) -> Phase | None:
    phases = list(dataset.phases.all()[:2])
    return phases[0] if len(phases) == 1 else None


@transaction.atomic
def rule_on_team(team: Team, actor: User, **wanted: Any) -> None:
    """Changes the team's `extra_slots`, `ban_reason`, or `closes_at` with its `late_phase`."""
    team.refresh_from_db(from_queryset=Team.objects.select_for_update(no_key=True))
    dataset = team.dataset
    dataset.lock_protocols()
    closes_at, phase = wanted.get("closes_at", team.closes_at), wanted.get("late_phase", team.late_phase)
    if closes_at and (closes_at, phase) != (team.closes_at, team.late_phase):
        phase = phase and dataset.phases.get(id=phase.id)
        if reason := why_no_later_close(dataset, closes_at, phase):
            raise Refused(reason, status=HTTPStatus.BAD_REQUEST)
        phase = phase or _only_phase(dataset)
    wanted["late_phase"] = phase if closes_at else None
    changes = {name: value for name, value in wanted.items() if value != getattr(team, name)}
    if not changes:
        return
    Team.objects.filter(id=team.id).update(**changes)
    team.refresh_from_db()
    settle_team(team)
    ban = f"banned: {team.ban_reason}" if team.ban_reason else "not banned"
    dataset.log(actor, f"Team {team}: {team.extra_slots} extra slots, closing {_close(team)}, {ban}")
    tell(members(team), dataset, "\n".join(_news(team, changes)), page="team")


def _close(team: Team) -> str:
    if not team.closes_at:
        return "as for all"
    phase = f" in the phase {team.late_phase}" if team.late_phase and not _only_phase(team.dataset) else ""
    return f"at {in_utc(team.closes_at)}{phase}"


def _news(team: Team, changes: Collection[str]) -> Iterator[str]:
    if "extra_slots" in changes:
        yield f"Your team now has {counted(team.extra_slots, 'extra slot')} on each protocol."
    if "closes_at" in changes or "late_phase" in changes:
        yield f"Your team's uploads now close {_close(team)}."
    if "ban_reason" in changes:
        banned = f"The organiser has banned your team: {team.ban_reason}"
        yield banned if team.ban_reason else "The organiser has lifted your team's ban."


@transaction.atomic
def hide(submission: Submission, actor: User, reason: str) -> None:
    """An empty reason shows it again."""
    protocol = Protocol.objects.lock(submission.protocol_id)
    submission.refresh_from_db()
    if bool(reason) == bool(submission.hidden_reason):
        state = "hidden" if reason else "shown"
        raise Refused(f"That submission is {state} already.", status=HTTPStatus.CONFLICT)
    Submission.objects.filter(id=submission.id).update(hidden_reason=reason)
    settle(protocol, submission.team_id, {submission.name})
    what = f"{submission} by {submission.team} ({submission.id})"
    submission.protocol.dataset.log(actor, f"Hid {what}: {reason}" if reason else f"Restored {what}")
    text = f"your submission {submission} to {protocol.slug}"
    text = f"The organiser has hidden {text}: {reason}" if reason else f"The organiser has restored {text}."
    tell(members(submission.team), protocol.dataset, text, page="dataset")
