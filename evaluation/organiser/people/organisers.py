"""A dataset's organisers. They see its truth, so nobody but the operator makes one without asking them."""

from collections.abc import Collection
from http import HTTPStatus

from django.db import transaction
from django.http import Http404

from benchmark.accounts.models import OrganiserInvitation, Standing, User
from benchmark.accounts.teams import entrant_of, lock_teams
from benchmark.errors.refusals import Refused
from benchmark.models import Dataset
from evaluation.notices.telling import only, tell, tell_of_invitation


def organiser_names(dataset: Dataset) -> list[str]:
    """With those who are invited."""
    invited = dataset.organiser_invitations.values_list("user__username", flat=True)
    return sorted({*dataset.organisers.values_list("username", flat=True), *invited})


def listed_organiser(dataset: Dataset, name: str) -> User:
    """One who organises it, or is invited to."""
    for listed in organiser_names(dataset):
        if listed.casefold() == name.casefold():
            return User.objects.get(username=listed)
    raise Http404


def find_user(name: str) -> User:
    if user := User.objects.filter(username__iexact=User.normalize_username(name), is_active=True).first():
        return user
    raise Refused(f"No account is named {name}. They need to sign up first.", status=HTTPStatus.BAD_REQUEST)


@transaction.atomic
def set_organisers(dataset: Dataset, usernames: Collection[str], actor: User | None) -> list[str]:
    """Adds and removes, and returns a sentence for each change. An actor who organises it stays."""
    lock_teams(dataset)
    wanted = dict.fromkeys(find_user(name) for name in usernames)
    kept = [user.id for user in (*wanted, actor) if user]
    invited = User.objects.filter(organiser_invitations__dataset=dataset).exclude(id__in=kept).order_by("id")
    done = [add_organiser(dataset, user, actor) for user in wanted]
    for leaving in (invited, dataset.organisers.exclude(id__in=kept).order_by("id")):
        done += [remove_organiser(dataset, user, actor) for user in leaving]
    # An invitation ends when the one who sent it leaves.
    done += [add_organiser(dataset, user, actor) for user in wanted]
    return [sentence for sentence in done if sentence]


@transaction.atomic
def add_organiser(dataset: Dataset, user: User, actor: User | None) -> str | None:
    """Invites them, unless the operator or they themselves ask. Returns what it logged, if anything."""
    lock_teams(dataset)
    invitation = dataset.organiser_invitations.filter(user=user)
    if dataset.is_organised_by(user) or (actor not in (None, user) and invitation.exists()):
        return None
    _require_no_stake(dataset, user)
    if actor and actor != user:
        dataset.organiser_invitations.create(user=user, invited_by=actor.username)
        tell_of_invitation(
            user, dataset, f"{actor} invites you to organise it. Sign in to accept or decline."
        )
        action = f"Invited {user} to organise"
    else:
        invitation.delete()
        dataset.organisers.add(user)
        action = f"Added the organiser {user}"
    dataset.log(actor, action)
    return action


def _require_no_stake(dataset: Dataset, user: User) -> None:
    entrant = entrant_of(dataset, user)
    if not entrant or entrant.standing == Standing.REMOVED:
        return
    running = dataset.protocols.filter(truth__sealed=True, phase__revealed_at=None)
    team = entrant.team
    has_submitted = team.submissions.filter(protocol__in=running).spending_quota().exists()
    if has_submitted or (running.exists() and team.members.count() > 1):
        raise Refused(
            f"{user} competes in team {entrant.team}, and an organiser sees the private results. "
            "Remove their entry first, or wait for the reveal.",
            status=HTTPStatus.CONFLICT,
        )


@transaction.atomic
def remove_organiser(dataset: Dataset, user: User, actor: User | None) -> str:
    """Or withdraws their invitation. Returns what it logged."""
    lock_teams(dataset)
    if dataset.organiser_invitations.filter(user=user).delete()[0]:
        action = f"Withdrew the invitation of {user} to organise"
    else:
        require_removable(dataset, user)
        dataset.organisers.remove(user)
        # Or they could come back through an account that they have invited.
        dataset.organiser_invitations.filter(invited_by=user.username).delete()
        action = f"Removed the organiser {user}"
        if user != actor:
            tell(only(user), dataset, "You no longer organise it.", page=None)
    dataset.log(actor, action)
    return action


def require_removable(dataset: Dataset, user: User) -> None:
    if not dataset.is_organised_by(user):
        raise Refused(f"{user} does not organise this dataset.", status=HTTPStatus.CONFLICT)
    if not dataset.organisers.filter(is_active=True).exclude(id=user.id).exists():
        message = f"{user} is the last organiser. Another must have accepted an invitation first."
        raise Refused(message, status=HTTPStatus.CONFLICT)


@transaction.atomic
def reply(invitation: OrganiserInvitation, *, accept: bool) -> None:
    dataset, user = invitation.dataset, invitation.user
    lock_teams(dataset)
    if not OrganiserInvitation.objects.filter(id=invitation.id).exists():
        raise Refused("This invitation was answered or withdrawn.", status=HTTPStatus.CONFLICT)
    text = f"{user} has {'accepted' if accept else 'declined'} the invitation to organise it."
    tell(dataset.organisers.all(), dataset, text, page="organise")
    if accept:
        add_organiser(dataset, user, user)
    else:
        invitation.delete()
        dataset.log(user, "Declined to organise")
