"""Rulings on teams and their submissions. Each is logged, and can be undone."""

from http import HTTPStatus
from typing import Any

from django.db import transaction

from benchmark.accounts.models import Team, User
from benchmark.errors.refusals import Refused
from benchmark.models import Protocol
from evaluation.models import Submission
from evaluation.results.standings import settle
from evaluation.submissions.rules import in_utc


def settle_team(team: Team) -> None:
    for protocol in team.dataset.lock_protocols():
        names = team.submissions.filter(protocol=protocol).values_list("name", flat=True)
        settle(protocol, team.id, set(names))


@transaction.atomic
def rule_on_team(team: Team, actor: User, **changes: Any) -> None:
    """Changes the team's granted slots, later close or ban."""
    if not changes:
        return
    Team.objects.filter(id=team.id).update(**changes)
    team.refresh_from_db()
    settle_team(team)
    close = in_utc(team.closes_at) if team.closes_at else "as for all"
    ban = f"banned: {team.ban_reason}" if team.ban_reason else "not banned"
    team.dataset.log(actor, f"Team {team}: {team.extra_slots} extra slots, closing {close}, {ban}")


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
