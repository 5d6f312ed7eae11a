"""A team's page, and joining one by its invitation."""

from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from benchmark.accounts import teams
from benchmark.accounts.forms import NameForm
from benchmark.accounts.models import SignedInRequest
from benchmark.forms import cleaned
from benchmark.views import find_dataset
from evaluation.submissions.membership import has_submitted, move


@login_required
def team(request: SignedInRequest, dataset: str) -> HttpResponse:
    found = find_dataset(request.user, dataset)
    entrant = teams.entrant_of(found, request.user)
    if request.method != "POST":
        context = {
            "dataset": found,
            "entrant": entrant,
            "has_submitted": lambda: entrant and has_submitted(entrant.team),
            "obstacle": teams.why_not_entered(found, entrant),
            "members": entrant and entrant.team.members.select_related("user").order_by("id"),
        }
        return render(request, "evaluation/team.html", context)
    if "leave" in request.POST:
        move(found, request.user, None)
    elif "name" in request.POST:
        teams.rename(teams.enter(found, request.user), cleaned(NameForm(request.POST))["name"])
    else:
        teams.enter(found, request.user, accept_terms="accept" in request.POST)
    return redirect("team", dataset)


@login_required
def join(request: SignedInRequest, dataset: str, invitation: str) -> HttpResponse:
    found = find_dataset(request.user, dataset)
    inviting = get_object_or_404(found.teams, invitation=invitation)
    if request.method != "POST":
        return render(request, "evaluation/join.html", {"dataset": found, "team": inviting})
    move(found, request.user, inviting)
    return redirect("team", dataset)
