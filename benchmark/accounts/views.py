"""The account's page and the team's."""

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from benchmark.accounts import teams
from benchmark.accounts.models import SignedInRequest, Token
from benchmark.accounts.tokens import issue_token
from benchmark.forms import cleaned
from benchmark.refusals import Refused
from benchmark.validators import plain_text
from benchmark.views import find_dataset


class NameForm(forms.Form):
    name = forms.CharField(max_length=60, validators=[plain_text])


@login_required
@never_cache
def account(request: SignedInRequest) -> HttpResponse:
    token = (
        issue_token(request.user, cleaned(NameForm(request.POST))["name"])
        if request.method == "POST"
        else None
    )
    context = {"new_token": token, "tokens": Token.objects.filter(user=request.user).order_by("created")}
    return render(request, "accounts/account.html", context)


@login_required
@require_POST
def revoke_token(request: SignedInRequest) -> HttpResponse:
    token = get_object_or_404(Token, user=request.user, token_key=cleaned(NameForm(request.POST))["name"])
    token.delete()
    messages.success(request, f"Revoked {token.name}.")
    return redirect("account")


@login_required
def team(request: SignedInRequest, dataset: str) -> HttpResponse:
    found = find_dataset(request.user, dataset)
    entrant = teams.entrant_of(found, request.user)
    if request.method != "POST":
        context = {
            "dataset": found,
            "entrant": entrant,
            "obstacle": teams.why_not_entered(found, entrant),
            "members": entrant and entrant.team.members.select_related("user").order_by("id"),
        }
        return render(request, "accounts/team.html", context)
    if "leave" in request.POST:
        teams.move(found, request.user, None)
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
        return render(request, "accounts/join.html", {"dataset": found, "team": inviting})
    teams.move(found, request.user, inviting)
    return redirect("team", dataset)


def no_mail(request: HttpRequest) -> HttpResponse:
    raise Refused(
        "This server sends no mail. If you have lost your password, ask the organiser for a new one."
    )
