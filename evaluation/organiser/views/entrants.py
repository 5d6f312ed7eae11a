"""The organiser's pages for entrants, teams and their submissions."""

from dataclasses import astuple

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from benchmark.accounts.forms import RulingForm
from benchmark.accounts.models import Entrant, SignedInRequest, Standing
from benchmark.forms import cleaned
from benchmark.models import Dataset
from benchmark.requests.confirmation import require_confirmation
from evaluation.organiser import archive
from evaluation.organiser.access import organiser_view
from evaluation.organiser.people import rulings
from evaluation.organiser.people.entrants import rule_on_entrant
from evaluation.organiser.people.forms import RosterForm, TeamForm
from evaluation.organiser.people.roster import (
    enrol,
    read_roster,
    require_right_to_reset,
    reset_password,
    withdraw_invitation,
)
from evaluation.organiser.sent_files import on_disk
from evaluation.organiser.views.datasets import form_page
from facebench.tables.problems import Rejected
from facebench.tables.spreadsheet import csv_text


def _csv(text: str, name: str) -> HttpResponse:
    disposition = content_disposition_header(True, name)
    return HttpResponse(text, "text/csv; charset=utf-8", headers={"Content-Disposition": disposition})


@organiser_view
def entrants(request: SignedInRequest, dataset: Dataset) -> HttpResponse:
    found = dataset.entrants.select_related("user", "team").order_by("approved", "team__name", "id")
    page = Paginator(found, 100).get_page(request.GET.get("page"))
    invitations = dataset.invitations.select_related("user").order_by("id")
    context = {"dataset": dataset, "page": page, "invitations": invitations}
    return render(request, "organiser/entrants.html", context)


@organiser_view
@require_POST
def rule(request: SignedInRequest, dataset: Dataset, entrant: int) -> HttpResponse:
    found = get_object_or_404(dataset.entrants, id=entrant)
    if "password" in request.POST:
        return _reset_password(request, found)
    seen = cleaned(RulingForm(request.POST))["rulings"]
    standing = Standing.APPROVED if "approve" in request.POST else Standing.SUSPENDED
    rule_on_entrant(found, standing, request.user, seen=seen)
    return redirect("organise-entrants", dataset.slug)


def _reset_password(request: SignedInRequest, entrant: Entrant) -> HttpResponse:
    require_right_to_reset(entrant.user, request.user)
    require_confirmation(
        request,
        f"Reset the password of {entrant}?",
        "Their password and API tokens stop working, and they are signed out. You get the new password.",
        button="Reset",
        back=reverse("organise-entrants", args=[entrant.dataset.slug]),
        state=entrant.user.get_session_auth_hash(),
    )
    password = reset_password(entrant, request.user)
    context = {"dataset": entrant.dataset, "entrant": entrant, "password": password}
    return render(request, "organiser/password.html", context)


@organiser_view
@require_POST
def uninvite(request: SignedInRequest, dataset: Dataset, invitation: int) -> HttpResponse:
    withdraw_invitation(dataset, invitation, request.user)
    return redirect("organise-entrants", dataset.slug)


@organiser_view
def rule_on_team(request: SignedInRequest, dataset: Dataset, team: int) -> HttpResponse:
    found = get_object_or_404(dataset.teams, id=team)
    form = TeamForm(request.POST or None, instance=found)
    if form.is_valid():
        rulings.rule_on_team(found, request.user, **form.changes)
        messages.success(request, "Saved.")
        return redirect("organise-entrants", dataset.slug)
    return form_page(request, dataset, form, f"Team {found}")


@organiser_view
def roster(request: SignedInRequest, dataset: Dataset) -> HttpResponse:
    form = RosterForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        try:
            with on_disk([form.cleaned_data["roster"]]) as (path,):
                enrolled = enrol(dataset, read_roster(path), request.user)
        except Rejected as rejected:
            form.add_error("roster", str(rejected))
        else:
            rows = [("username", "password", "account"), *map(astuple, enrolled)]
            return _csv(csv_text(rows), f"{dataset.slug}-logins.csv")
    intro = (
        "A new name gets an account that is entered and approved, and you download its password. An account "
        "that exists gets an invitation, which its owner sees on signing in."
    )
    return form_page(request, dataset, form, "Enter a roster", intro)


@organiser_view
def people(request: SignedInRequest, dataset: Dataset) -> HttpResponse:
    dataset.log(request.user, "Exported the results per person")
    return _csv(csv_text(archive.people(dataset, request.user)), f"{dataset.slug}-people.csv")
