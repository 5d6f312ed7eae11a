"""Moving to another team, which is possible until the first submission, and removing a member."""

from http import HTTPStatus

from django.db import transaction
from django.utils import timezone

from benchmark.accounts.models import Entrant, Team, User, new_secret
from benchmark.accounts.teams import lock_teams, own_team, show_affiliations
from benchmark.errors.refusals import Refused
from benchmark.models import Dataset
from evaluation.notices.telling import only, tell, tell_of_waiting
from evaluation.submissions.entering import take_place


def has_submitted(team: Team) -> bool:
    return team.submissions.spending_quota().exists()


def _is_competing(team: Team) -> bool:
    return team.submissions.spending_quota().filter(team__dataset__protocols__truth__sealed=True).exists()


def why_not_joined(team: Team) -> str | None:
    if team.suspended:
        return f"Nobody can join {team} until the organiser has approved one of its members."
    if _is_competing(team):
        return f"Nobody can join {team}: a team is fixed at its first submission."
    if team.members.count() >= team.dataset.team_size:
        return f"Nobody can join {team}: it is full, at the limit of {team.dataset.team_size}."
    return None


def why_not_move(entrant: Entrant | None, target: Team | None) -> str | None:
    if entrant and entrant.barred:
        return f"You cannot change teams, as your entry is {entrant.barred}."
    if entrant and ((present := entrant.team).ban_reason or has_submitted(present)):
        cause = "is banned" if present.ban_reason else "has submitted"
        return f"You cannot change teams: yours, {present}, is fixed, as it {cause}."
    return why_not_joined(target) if target else None


@transaction.atomic
def move(dataset: Dataset, user: User, target: Team | None) -> None:
    """Moves the user into `target`, or into a new team of their own."""
    user.lock()
    entrant = take_place(dataset, user)
    # An upload holds its team's row, so these reads cannot miss a first submission.
    teams = Team.objects.select_for_update(no_key=True)
    left = entrant.team = teams.get(id=entrant.team_id)
    if target == left:
        return
    if target:
        target = teams.filter(id=target.id, invitation=target.invitation).first()
        if not target:
            raise Refused("That link has just been renewed. Ask the team for the new one.")
    if reason := why_not_move(entrant, target):
        raise Refused(reason)
    entrant.team, entrant.joined_at = target or own_team(dataset, user), timezone.now()
    entrant.save()
    show_affiliations(entrant.team)
    if left.members.exists():
        # Whoever left knows the old link.
        teams.filter(id=left.id).update(invitation=new_secret())
    else:
        # Only checks and rejected files, which follow their uploader.
        left.submissions.update(team=entrant.team)
        left.delete()


def may_remove(entrant: Entrant, member: Entrant) -> bool:
    """A member can remove only those who joined later, so one who used a leaked link removes nobody."""
    return (
        member.team_id == entrant.team_id
        and (entrant.joined_at, entrant.id) < (member.joined_at, member.id)
        and (entrant.approved or not (member.approved or entrant.barred))
    )


def removal_suspends(member: Entrant) -> bool:
    """Whether removal ends the member's approval, so that a team cannot split up to get more quotas."""
    return bool(member.team.ban_reason) or _is_competing(member.team)


@transaction.atomic
def remove(entrant: Entrant, member: Entrant) -> None:
    """Puts the member in a new team of their own. What they uploaded stays with the team."""
    dataset = entrant.dataset
    member.user.lock()
    lock_teams(dataset)
    team = Team.objects.select_for_update(no_key=True).get(id=entrant.team_id)
    present = team.members.in_bulk()
    if not {entrant.id, member.id} <= present.keys():
        raise Refused("That person is no longer in your team.", status=HTTPStatus.CONFLICT)
    entrant, member = present[entrant.id], present[member.id]
    if not may_remove(entrant, member):
        raise Refused("Only an approved member can remove another, and only one who joined later.")
    if loses_approval := member.approved and removal_suspends(member):
        member.approved = False
        member.rulings += 1
    member.team, member.joined_at = own_team(dataset, member.user), timezone.now()
    member.save()
    show_affiliations(team)
    Team.objects.filter(id=team.id).update(invitation=new_secret())
    waiting = ", who now waits for approval" if loses_approval else ""
    dataset.log(entrant.user, f"Team {team} removed {member}{waiting}")
    waiting = " To take part again, you need the organiser's approval." if loses_approval else ""
    tell(only(member.user), dataset, f"The team {team} has removed you.{waiting}", page="team")
    if loses_approval:
        tell_of_waiting(member)
