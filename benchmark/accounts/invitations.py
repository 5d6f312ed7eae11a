"""An organiser cannot enter an account that exists: its owner accepts an invitation, or declines it."""

from django.db import transaction

from benchmark.accounts.models import Invitation
from benchmark.accounts.teams import enter, lock_teams


@transaction.atomic
def reply(invitation: Invitation, *, accept: bool) -> bool:
    """False if the invitation was withdrawn or answered meanwhile."""
    lock_teams(invitation.dataset)
    standing = Invitation.objects.filter(id=invitation.id)
    if not standing.exists():
        return False
    if accept:
        enter(invitation.dataset, invitation.user)
    standing.delete()
    return True
