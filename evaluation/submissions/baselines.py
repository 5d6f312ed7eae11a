"""Whose an organiser's baseline is."""

from itertools import count

from benchmark.accounts.models import Team, User
from benchmark.accounts.teams import lock_teams
from benchmark.errors.refusals import Refused
from benchmark.models import Dataset

NAME = "Organisers"


def require_organiser(dataset: Dataset, user: User) -> None:
    if not dataset.is_organised_by(user):
        raise Refused("Only this dataset's organisers can send a baseline.")


def baseline_team(dataset: Dataset, user: User) -> Team:
    """Inside a transaction. It has no members, so a baseline touches no entrant's quota or entries."""
    require_organiser(dataset, user)
    lock_teams(dataset)
    if team := dataset.teams.filter(for_baselines=True).first():
        return team
    names = (NAME if number == 1 else f"{NAME} ({number})" for number in count(1))
    name = next(name for name in names if not dataset.teams.filter(name__iexact=name).exists())
    return dataset.teams.create(name=name, for_baselines=True)
