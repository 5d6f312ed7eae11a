"""A course's people: entered from a table, with new accounts or by invitation, and ruled on one by one."""

from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

from django.core.exceptions import ValidationError
from django.db import transaction

from benchmark.accounts.models import Entrant, User
from benchmark.accounts.signup import add_user, new_password
from benchmark.accounts.teams import enter, lock_teams
from benchmark.errors.refusals import Refused
from benchmark.models import Dataset
from facebench.tables.limits import Limits
from facebench.tables.problems import Problem, Rejected
from facebench.tables.read import read_table

MOST_PEOPLE = 300
HEADINGS = ("username", "user_name")


@dataclass(frozen=True)
class Enrolled:
    username: str
    # None for an account that was there already.
    password: str | None
    account: str


def read_roster(path: Path) -> list[str]:
    table = read_table(path, name=path.name, limits=Limits.for_answers(MOST_PEOPLE))
    column = next((name for name in HEADINGS if name in table.frame), None)
    if column is None:
        raise Rejected(Problem("The roster needs a column headed `username`."))
    if table.frame.height > MOST_PEOPLE:
        raise Rejected(Problem(f"A roster holds at most {MOST_PEOPLE} people. Upload it in parts."))
    names: dict[str, str] = {}
    for row, name in enumerate(table.frame[column].cast(str).fill_null("")):
        try:
            User._meta.get_field("username").clean(name, None)
        except ValidationError as error:
            raise Rejected(table.problem(row, " ".join(error.messages))) from None
        if name.casefold() in names:
            raise Rejected(table.problem(row, f"`{name}` is on the roster twice."))
        names[name.casefold()] = name
    return list(names.values())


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
        enter(dataset, user, approved=True)
        return Enrolled(user.username, password, "new")
    if entrant := dataset.entrants.filter(user=user).first():
        # A roster that is sent again with a few more names must not lift a suspension.
        if entrant.rulings and not entrant.approved:
            return Enrolled(user.username, None, "existing: suspended, and stays so")
        enter(dataset, user, approved=True)
        return Enrolled(user.username, None, "existing: had entered already")
    dataset.invitations.get_or_create(user=user, defaults={"invited_by": actor.username})
    return Enrolled(user.username, None, "existing: invited; check that it is theirs")


@transaction.atomic
def withdraw_invitation(dataset: Dataset, invitation: int, actor: User) -> None:
    lock_teams(dataset)
    found = dataset.invitations.filter(id=invitation).first()
    if not found:
        raise Refused("This invitation was answered or withdrawn.", status=HTTPStatus.CONFLICT)
    dataset.log(actor, f"Withdrew the invitation of {found}")
    found.delete()


def require_right_to_reset(user: User, actor: User) -> None:
    """To be entered on an organiser's dataset cannot be enough for them to take over an account."""
    elsewhere = user.entries.exclude(dataset__organisers=actor)
    if user.made_by_id != actor.id or user.is_organiser or user.organises.exists() or elsewhere.exists():
        raise Refused(
            "You can reset only accounts that your roster made and that take part in your datasets alone. "
            "The server's operator can reset any."
        )


def reset_password(entrant: Entrant, actor: User) -> str:
    require_right_to_reset(entrant.user, actor)
    password = new_password(entrant.user)
    entrant.dataset.log(actor, f"Reset the password of {entrant}")
    return password
