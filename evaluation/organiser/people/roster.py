"""A course's people: entered from a table, with new accounts or by invitation."""

from dataclasses import dataclass
from http import HTTPStatus

from django.core.exceptions import ValidationError
from django.db import transaction

from benchmark.accounts.models import Entrant, Standing, User
from benchmark.accounts.signup import add_user, new_password
from benchmark.accounts.teams import enter, lock_teams
from benchmark.errors.refusals import Refused
from benchmark.models import Dataset
from evaluation.notices.telling import tell_of_invitation
from evaluation.organiser.people.entrants import rule_on_entrant
from facebench.tables.problems import Problem, Rejected


@dataclass(frozen=True)
class Enrolled:
    username: str
    # None for an account that was there already.
    password: str | None
    account: str


@transaction.atomic
def enrol(dataset: Dataset, names: list[str], actor: User) -> list[Enrolled]:
    """All or nobody, so that no account is left whose password was never handed out."""
    lock_teams(dataset)
    enrolled = [_enrol_one(dataset, name, actor) for name in names]
    made = sum(person.password is not None for person in enrolled)
    dataset.log(actor, f"Entered a roster of {len(names)} people, and made {made} accounts for them")
    return enrolled


def _enrol_one(dataset: Dataset, name: str, actor: User) -> Enrolled:
    user = User.objects.filter(username__iexact=name).first()
    if not user:
        try:
            user, password = add_user(name, made_by=actor)
        except ValidationError as error:
            raise Rejected(Problem(f"`{name}`: {' '.join(error.messages)}")) from None
        Entrant.objects.filter(id=enter(dataset, user, approved=True).id).update(made_account=True)
        return Enrolled(user.username, password, "new")
    if entrant := dataset.entrants.filter(user=user).first():
        # A roster that is sent again with a few more names must not undo a ruling.
        if entrant.barred or (entrant.rulings and not entrant.approved):
            return Enrolled(user.username, None, f"existing: {entrant.standing}, and stays so")
        rule_on_entrant(entrant, Standing.APPROVED, actor)
        return Enrolled(user.username, None, "existing: had entered already")
    if dataset.invitations.get_or_create(user=user, defaults={"invited_by": actor.username})[1]:
        tell_of_invitation(user, dataset, f"{actor} invites you to take part. Sign in to accept or decline.")
    return Enrolled(user.username, None, "existing: invited; check that it is theirs")


@transaction.atomic
def withdraw_invitation(dataset: Dataset, invitation: int, actor: User) -> None:
    lock_teams(dataset)
    found = dataset.invitations.filter(id=invitation).first()
    if not found:
        raise Refused("This invitation was answered or withdrawn.", status=HTTPStatus.CONFLICT)
    dataset.log(actor, f"Withdrew the invitation of {found}")
    found.delete()


def why_no_reset(user: User, actor: User) -> str | None:
    """To be entered on an organiser's dataset cannot be enough for them to take over an account."""
    if user.made_by_id != actor.id and not user.entries.filter(made_account=True).exists():
        return "No roster of yours made this account."
    if user.is_organiser or user.organises.exists() or user.organiser_invitations.exists():
        return "This account is an organiser's, or is invited to be one."
    if any(places.exclude(dataset__organisers=actor).exists() for places in (user.entries, user.invitations)):
        return "This account takes part in, or is invited to, a dataset that you do not organise."
    return None


def require_right_to_reset(user: User, actor: User) -> None:
    if reason := why_no_reset(user, actor):
        raise Refused(f"{reason} Only the server's operator can reset its password.")


@transaction.atomic
def reset_password(entrant: Entrant, actor: User) -> str:
    require_right_to_reset(entrant.user, actor)
    password = new_password(entrant.user)
    entrant.dataset.log(actor, f"Reset the password of {entrant}")
    return password
