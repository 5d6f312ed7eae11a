"""Moving between a dataset's teams, which a team's first submission ends."""

from django.db import transaction

from benchmark.accounts.models import Team, User, new_secret
from benchmark.accounts.teams import enter, own_team
from benchmark.errors.refusals import Refused
from benchmark.models import Dataset


def has_submitted(team: Team) -> bool:
    return team.submissions.spending_quota().exists()


@transaction.atomic
def move(dataset: Dataset, user: User, target: Team | None) -> None:
    """Moves the user into `target`, or into a new team of their own."""
    user.lock()
    entrant = enter(dataset, user)
    # An upload holds its team's row, so these reads cannot miss a first submission.
    teams = Team.objects.select_for_update(no_key=True)
    left = teams.get(id=entrant.team_id)
    if target == left:
        return
    if has_submitted(left) or left.ban_reason:
        raise Refused("Your team is fixed, as it has submitted or is banned.")
    if target:
        target = teams.get(id=target.id)
        if has_submitted(target) and dataset.protocols.filter(truth__sealed=True).exists():
            raise Refused("That team is fixed, as it has made its first submission.")
        if target.members.count() >= dataset.team_size:
            raise Refused(f"That team is full: the limit is {dataset.team_size}.")
    entrant.team = target or own_team(dataset, user)
    entrant.save()
    if left.members.exists():
        # Whoever left knows the old link.
        teams.filter(id=left.id).update(invitation=new_secret())
    else:
        # Only checks and rejected files, which follow their uploader.
        left.submissions.update(team=entrant.team)
        left.delete()
