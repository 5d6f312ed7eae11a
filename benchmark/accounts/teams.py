"""Entering a dataset, in a team of one's own."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count

from django.db import transaction
from django.utils import timezone

from benchmark.accounts.models import Entrant, Standing, Team, User, Viewer, new_secret
from benchmark.errors.refusals import Refused
from benchmark.models import Dataset

# In one query.
TEAMS_AT_ONCE = 5000


def entrant_of(dataset: Dataset, viewer: Viewer) -> Entrant | None:
    if not viewer.is_authenticated:
        return None
    return dataset.entrants.select_related("team").filter(user=viewer).first()


@transaction.atomic
def enter(dataset: Dataset, user: User, *, approved: bool = False, accept_terms: bool = False) -> Entrant:
    """Puts the user on the dataset, in a team of their own if they are new to it.

    An invitation that they hold counts as approval.
    """
    needs_approval = lock_teams(dataset).needs_approval
    entrant = entrant_of(dataset, user) or Entrant(
        dataset=dataset, user=user, team=own_team(dataset, user), approved=not needs_approval
    )
    invited, _ = dataset.invitations.filter(user=user).delete()
    if (approved or invited) and entrant.standing == Standing.WAITING:
        entrant.approved = True
        entrant.rulings += 1
    if accept_terms and owes_terms(dataset, entrant):
        entrant.accepted_terms, entrant.accepted_terms_at = dataset.entry_terms, timezone.now()
    entrant.save()
    return entrant


def owes_terms(dataset: Dataset, entrant: Entrant | None) -> bool:
    """Whether the dataset has terms that the user has not accepted in their present words."""
    accepted = entrant.accepted_terms if entrant else ""
    return bool(dataset.entry_terms) and accepted.split() != dataset.entry_terms.split()


def owes_affiliation(dataset: Dataset, entrant: Entrant | None) -> bool:
    return dataset.asks_affiliation and not (entrant and entrant.affiliation)


def affiliations(teams: Sequence[int]) -> dict[int, str]:
    """Of each team's approved members, in the order of joining, where the dataset asks for them."""
    members = Entrant.objects.filter(approved=True, dataset__asks_affiliation=True).exclude(affiliation="")
    found: dict[int, dict[str, str]] = defaultdict(dict)
    for start in range(0, len(teams), TEAMS_AT_ONCE):
        some = members.filter(team__in=teams[start : start + TEAMS_AT_ONCE]).order_by("joined_at", "id")
        for team, name in some.values_list("team", "affiliation"):
            found[team].setdefault(name.casefold(), name)
    return {team: "; ".join(names.values()) for team, names in found.items()}


def show_affiliations(team: Team) -> None:
    """Inside a transaction that has changed the team's members or their affiliations."""
    if team.dataset.asks_affiliation and team.submissions.exists():
        team.dataset.lock_protocols()
        team.dataset.touch_boards()


def why_barred(entrant: Entrant) -> str | None:
    """What only an organiser can lift."""
    if entrant.team.ban_reason:
        return f"The organiser has banned your team: {entrant.team.ban_reason}"
    if entrant.barred:
        return f"Your entry is {entrant.barred}" + (f": {entrant.reason}" if entrant.reason else ".")
    return None


def why_not_entered(dataset: Dataset, entrant: Entrant | None) -> str | None:
    """None when the user may take part, which on a dataset with free entry needs no step of theirs."""
    if entrant and (barred := why_barred(entrant)):
        return barred
    if owes_terms(dataset, entrant):
        if entrant and entrant.accepted_terms:
            return "This dataset's terms have changed. Accept the new ones on its team page first."
        return "Accept this dataset's terms on its team page first."
    if owes_affiliation(dataset, entrant):
        return "Give your affiliation on this dataset's team page first."
    if entrant and not entrant.approved:
        return "Your entry is waiting for the organiser's approval."
    if not entrant and dataset.needs_approval:
        return "Entry to this dataset is by approval. Ask for it on the dataset's team page."
    return None


def require_entry(dataset: Dataset, user: User) -> Entrant:
    entrant = entrant_of(dataset, user)
    if reason := why_not_entered(dataset, entrant):
        raise Refused(reason)
    return entrant or enter(dataset, user)


@transaction.atomic
def rename(entrant: Entrant, name: str) -> None:
    team = entrant.team
    lock_teams(team.dataset)
    _require_say(entrant, "rename the team")
    others = User.objects.exclude(entries__team=team).filter(username__iexact=name)
    if others.exists() or team.dataset.teams.exclude(id=team.id).filter(name__iexact=name).exists():
        raise Refused("Another team or user has that name.")
    Team.objects.filter(id=team.id).update(name=name)
    team.dataset.touch_boards()


@transaction.atomic
def renew_link(entrant: Entrant) -> None:
    lock_teams(entrant.dataset)
    _require_say(entrant, "renew the team's link")
    Team.objects.filter(id=entrant.team_id).update(invitation=new_secret())


def _require_say(entrant: Entrant, act: str) -> None:
    if entrant.barred or (not entrant.approved and entrant.team.members.exclude(id=entrant.id).exists()):
        raise Refused(f"Only an approved member can {act}.")


def own_team(dataset: Dataset, user: User) -> Team:
    names = (user.username if n == 1 else f"{user.username} ({n})" for n in count(1))
    return dataset.teams.create(
        name=next(name for name in names if not dataset.teams.filter(name=name).exists())
    )


def lock_teams(dataset: Dataset) -> Dataset:
    """Inside a transaction: holds back every other change to who is entered, and in which team."""
    return Dataset.objects.select_for_update(no_key=True).get(id=dataset.id)
