"""Rulings on one person's entry. Each is logged and told to them, and approving undoes any of them."""

from collections.abc import Collection
from http import HTTPStatus

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from benchmark.accounts.models import Entrant, Standing, Team, User, new_secret
from benchmark.accounts.teams import lock_teams, own_team, show_affiliations
from benchmark.errors.refusals import Refused
from benchmark.models import Dataset, Visibility
from evaluation.notices.telling import end_waiting, only, tell
from evaluation.organiser.people.rulings import settle_team

# What an entry can be before each ruling.
FOLLOWS = {
    Standing.APPROVED: {Standing.WAITING, Standing.SUSPENDED, Standing.DECLINED, Standing.REMOVED},
    Standing.DECLINED: {Standing.WAITING},
    Standing.SUSPENDED: {Standing.APPROVED},
    Standing.REMOVED: {Standing.WAITING, Standing.APPROVED, Standing.SUSPENDED, Standing.DECLINED},
}


def possible_rulings(entrant: Entrant) -> list[Standing]:
    return [after for after, before in FOLLOWS.items() if entrant.standing in before]


def team_goes_on(entrant: Entrant) -> bool:
    return entrant.team.members.filter(approved=True).exclude(id=entrant.id).exists()


@transaction.atomic
def rule_on_entrant(
    entrant: Entrant, standing: Standing, actor: User | None, *, reason: str = "", seen: int | None = None
) -> None:
    """`seen` is the entrant's count of rulings as the organiser last saw it."""
    dataset = entrant.dataset
    lock_teams(dataset)
    if not Entrant.objects.filter(id=entrant.id, **({} if seen is None else {"rulings": seen})).exists():
        message = f"The entry of {entrant} has changed since you opened that page. Open it again."
        raise Refused(message, status=HTTPStatus.CONFLICT)
    entrant.refresh_from_db()
    if entrant.standing == standing:
        return
    if entrant.standing not in FOLLOWS[standing]:
        possible = " or ".join(possible_rulings(entrant))
        message = f"{entrant} is {entrant.standing}, and so can be {possible}, but not {standing}."
        raise Refused(message, status=HTTPStatus.CONFLICT)
    team = Team.objects.select_for_update(no_key=True).get(id=entrant.team_id)
    entrant.approved = standing == Standing.APPROVED
    entrant.barred, entrant.reason = ("", "") if entrant.approved else (standing, reason)
    entrant.rulings += 1
    if standing == Standing.REMOVED and team_goes_on(entrant):
        entrant.team, entrant.joined_at = own_team(dataset, entrant.user), timezone.now()
        Team.objects.filter(id=team.id).update(invitation=new_secret())
    entrant.save()
    effect = _follow_members(team)
    show_affiliations(team)
    because = f": {entrant.reason}" if entrant.reason else ""
    dataset.log(actor, f"{standing.label} {entrant}{because}" + (f" ({effect})" if effect else ""))
    text = f"The organiser has {standing} your entry{because or '.'}"
    sees_it = Dataset.objects.visible_to(entrant.user).filter(id=dataset.id).exists()
    text += f"\nYour {effect}." if effect else ""
    tell(only(entrant.user), dataset, text, page="team" if sees_it else None)
    end_waiting(dataset, [entrant])


def _follow_members(team: Team) -> str:
    """A team is on the boards while it has an approved member. Returns what that has changed there."""
    suspended = not team.members.filter(approved=True).exists()
    if suspended == team.suspended:
        return ""
    Team.objects.filter(id=team.id).update(suspended=suspended)
    settle_team(team)
    if team.ban_reason or not team.submissions.spending_quota().exists():
        return ""
    return f"team {team} is {'off' if suspended else 'back on'} the boards"


@transaction.atomic
def admit_waiting(dataset: Dataset, actor: User | None, *, among: Collection[int] | None = None) -> int:
    """Approves those who wait, or only those of them with these ids. Returns how many."""
    lock_teams(dataset)
    waiting = dataset.entrants.waiting() if among is None else dataset.entrants.waiting().filter(id__in=among)
    # All teams before any protocol, which is the order in which an upload locks them.
    list(Team.objects.filter(id__in=waiting.values("team")).select_for_update(no_key=True).order_by("id"))
    entrants = list(waiting.select_related("user", "team").order_by("id"))
    # Those who bring no team back to the boards are approved at once, as there may be thousands.
    if plain := [entrant for entrant in entrants if not entrant.team.suspended]:
        chosen = dataset.entrants.filter(id__in=[entrant.id for entrant in plain])
        chosen.update(approved=True, rulings=F("rulings") + 1)
        dataset.log(actor, f"Approved {', '.join(map(str, plain))}")
        users = User.objects.filter(id__in=chosen.values("user"))
        page = None if dataset.visibility == Visibility.DRAFT else "team"
        tell(users, dataset, "The organiser has approved your entry.", page=page)
        end_waiting(dataset, plain)
        dataset.lock_protocols()
        dataset.touch_boards()
    for entrant in entrants:
        if entrant.team.suspended:
            rule_on_entrant(entrant, Standing.APPROVED, actor)
    return len(entrants)


def of_standing(dataset: Dataset, standing: str) -> QuerySet[Entrant]:
    if standing == Standing.WAITING:
        return dataset.entrants.waiting()
    return dataset.entrants.filter(Q(approved=True) if standing == Standing.APPROVED else Q(barred=standing))
