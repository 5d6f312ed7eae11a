"""A team's page, and joining one by its invitation."""

from http import HTTPStatus
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db.models import Prefetch, prefetch_related_objects
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from benchmark.accounts import teams
from benchmark.accounts.forms import TeamNameForm
from benchmark.accounts.models import Entrant, SignedInRequest
from benchmark.errors.refusals import Refused
from benchmark.forms import refusals_on, status_of
from benchmark.models import Dataset
from benchmark.requests.confirmation import require_confirmation
from benchmark.views import find_dataset
from evaluation.submissions.entering import ask_to_enter, take_place, terms_version
from evaluation.submissions.membership import (
    may_remove,
    move,
    removal_suspends,
    remove,
    why_not_joined,
    why_not_move,
)
from evaluation.views.entry_form import EntryForm


@login_required
def team(request: SignedInRequest, dataset: str) -> HttpResponse:
    found = find_dataset(request.user, dataset)
    entrant = teams.entrant_of(found, request.user)
    if request.method != "POST":
        return _page(request, found, entrant)
    if not request.POST.keys() & {"name", "leave", "renew", "remove"}:
        return _enter(request, found, entrant)
    entrant = entrant or take_place(found, request.user)
    if request.POST.get("team", str(entrant.team_id)) != str(entrant.team_id):
        raise Refused("You have changed teams since you opened that page.", status=HTTPStatus.CONFLICT)
    if "leave" in request.POST:
        _leave(request, entrant)
    elif "renew" in request.POST:
        _renew(request, entrant)
    elif "remove" in request.POST:
        _remove(request, entrant)
    else:
        form = TeamNameForm(request.POST, instance=found.teams.get(id=entrant.team_id))
        if form.changes:
            with refusals_on(form, "name"):
                teams.rename(entrant, form.changes["name"])
        if form.errors:
            return _page(request, found, entrant, form)
    return redirect("team", dataset)


def _page(
    request: SignedInRequest,
    dataset: Dataset,
    entrant: Entrant | None,
    form: TeamNameForm | None = None,
    entry_form: EntryForm | None = None,
) -> HttpResponse:
    context: dict[str, Any] = {
        "dataset": dataset,
        "entrant": entrant,
        "form": form or (entrant and TeamNameForm(instance=entrant.team)),
        "entry_form": entry_form or EntryForm(None, dataset, entrant),
        "obstacle": teams.why_not_entered(dataset, entrant),
    }
    if entrant:
        entrant.team.dataset = dataset
        in_order = Entrant.objects.select_related("user").order_by("joined_at", "id")
        prefetch_related_objects([entrant.team], Prefetch("members", in_order))
        members = entrant.team.members.all()
        context["members"] = [(member, may_remove(entrant, member)) for member in members]
        context["may_leave"] = len(members) > 1 and not why_not_move(entrant, None)
        context["why_no_link"] = why_not_joined(entrant.team)
    return render(request, "evaluation/team.html", context, status=status_of(form or entry_form))


def _enter(request: SignedInRequest, dataset: Dataset, entrant: Entrant | None) -> HttpResponse:
    form, terms = EntryForm(request.POST, dataset, entrant), request.POST.get("terms", "")
    if form.owes_terms and terms not in ("", terms_version(dataset)):
        # Not this form again, whose box would stand ticked under terms that they have not read.
        messages.warning(request, "The terms have changed since you opened the page. Read them again.")
    elif form.is_valid():
        accepted, affiliation = "accept" in form.cleaned_data, form.changes.get("affiliation", "")
        ask_to_enter(dataset, request.user, accept_terms=accepted, terms_read=terms, affiliation=affiliation)
        if entrant:
            messages.success(request, "Saved.")
    else:
        return _page(request, dataset, entrant, entry_form=form)
    return redirect("team", dataset.slug)


def _leave(request: SignedInRequest, entrant: Entrant) -> None:
    require_confirmation(
        request,
        f"Leave {entrant.team}?",
        "You go on in a team of your own. To come back you need a new link from the team.",
        button="Leave",
        back=request.path,
    )
    move(entrant.dataset, request.user, None)


def _renew(request: SignedInRequest, entrant: Entrant) -> None:
    require_confirmation(
        request,
        "Renew the team's link?",
        "The present link stops working, for all who have it. Those who have joined stay.",
        button="Renew",
        back=request.path,
        state=entrant.team.invitation,
    )
    teams.renew_link(entrant)
    messages.success(request, "The team has a new link.")


def _remove(request: SignedInRequest, entrant: Entrant) -> None:
    member = entrant.team.members.filter(user__username=request.POST["remove"].replace("\0", "")).first()
    if not member:
        raise Refused("That person is no longer in your team.", status=HTTPStatus.CONFLICT)
    afterwards = (
        "need the organiser's approval to take part again" if removal_suspends(member) else "go on alone"
    )
    require_confirmation(
        request,
        f"Remove {member} from the team?",
        f"They lose access to the team's submissions, and {afterwards}.",
        "What they uploaded stays with the team, and no quota is refunded. The team gets a new link.",
        button="Remove",
        back=request.path,
        state=member.joined_at,
    )
    remove(entrant, member)
    messages.success(request, f"Removed {member}. The team has a new link.")


@login_required
def join(request: SignedInRequest, dataset: str, invitation: str) -> HttpResponse:
    found = find_dataset(request.user, dataset)
    inviting = get_object_or_404(found.teams, invitation=invitation)
    if request.method != "POST":
        entrant = teams.entrant_of(found, request.user)
        if entrant and entrant.team == inviting:
            messages.info(request, f"You are in {inviting} already.")
            return redirect("team", dataset)
        obstacle = why_not_move(entrant, inviting)
        context = {"dataset": found, "team": inviting, "obstacle": obstacle}
        return render(request, "evaluation/join.html", context)
    move(found, request.user, inviting)
    messages.success(request, f"You have joined {inviting}.")
    return redirect("team", dataset)
