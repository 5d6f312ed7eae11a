"""Enters a course's people from a table, and makes the accounts that are missing."""

from dataclasses import dataclass
from pathlib import Path

from django.core.exceptions import ValidationError

from benchmark.accounts.models import User
from benchmark.accounts.signup import add_user
from benchmark.accounts.teams import enter
from benchmark.models import Dataset
from facebench.tables.limits import Limits
from facebench.tables.problems import Problem, Rejected
from facebench.tables.read import read_table

# Hashing a password takes a good part of a second, and the organiser waits for all of them.
MOST_PEOPLE = 300
HEADINGS = ("username", "user_name")


@dataclass(frozen=True)
class Enrolled:
    username: str
    # None for an account that was there already.
    password: str | None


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


def enrol(dataset: Dataset, names: list[str], actor: User) -> list[Enrolled]:
    enrolled = []
    for name in names:
        existing = User.objects.filter(username__iexact=name).first()
        user, password = (existing, None) if existing else add_user(name, made_by=actor)
        enter(dataset, user, approved=True)
        enrolled.append(Enrolled(user.username, password))
    dataset.log(actor, f"Entered {len(names)} people from a roster")
    return enrolled
