"""The organiser's pages for entrants and their teams."""

from collections import Counter
from dataclasses import astuple

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from benchmark.accounts.models import Entrant, SignedInRequest, Standing
from benchmark.accounts.teams import owes_terms
from benchmark.forms import cleaned, refusals_on
from benchmark.models import Dataset
from benchmark.requests.confirmation import require_confirmation
from benchmark.templatetags.prose import code_spans
from evaluation.organiser import archive
from evaluation.organiser.access import organiser_view
from evaluation.organiser.people import roster as rosters
from evaluation.organiser.people.entrants import (
    admit_waiting,
    of_standing,
    possible_rulings,
    rule_on_entrant,
    team_goes_on,
)
from evaluation.organiser.people.forms import ApprovalsForm, RosterForm, RulingForm, SearchForm, TeamForm
from evaluation.organiser.people.roster_file import read_roster
from evaluation.organiser.people.rulings import rule_on_team
from evaluation.organiser.sent_files import on_disk
from evaluation.organiser.views.datasets import form_page
from evaluation.submissions.membership import has_submitted
from facebench.tables.problems import Rejected, counted
from facebench.tables.spreadsheet import csv_text


def _csv(text: str, name: str) -> HttpResponse:
    disposition = content_disposition_header(True, name)
    return HttpResponse(text, "text/csv; charset=utf-8", headers={"Content-Disposition": disposition})


@organiser_view
def entrants(request: SignedInRequest, dataset: Dataset) -> HttpResponse:
    search = cleaned(SearchForm(request.GET))
    standing, words = search["standing"], search["q"]
    found = of_standing(dataset, standing) if standing else dataset.entrants.exclude(barred=Standing.REMOVED)
    if words:
        places = ("user__username", "user__email", "team__name", "affiliation")
        found = found.filter(Q(*((f"{place}__icontains", words) for place in places), _connector=Q.OR))
    ordered = found.select_related("user", "team").order_by("approved", "barred", "team__name", "id")
    page = Paginator(ordered, 100).get_page(request.GET.get("page"))
    counts = Counter(entrant.standing for entrant in dataset.entrants.only("dataset", "approved", "barred"))
    context = {
        "dataset": dataset,
        "page": page,
        "rows": [(entrant, owes_terms(dataset, entrant)) for entrant in page],
        "search": search,
        "counts": [(each, counts[each]) for each in Standing if counts[each] or each == standing],
        "waiting": [entrant.id for entrant in page if entrant.standing == Standing.WAITING],
        "organisers": set(dataset.organisers.values_list("id", flat=True)),
        "invitations": dataset.invitations.select_related("user").order_by("id"),
    }
    return render(request, "organiser/entrants.html", context)


@organiser_view
@require_POST
def approve_all(request: SignedInRequest, dataset: Dataset) -> HttpResponse:
    shown = [int(each) for each in cleaned(ApprovalsForm(request.POST))["entrants"].split()]
    messages.success(
        request, f"Approved {counted(admit_waiting(dataset, request.user, among=shown), 'entrant')}."
    )
    return redirect("organise-entrants", dataset.slug)


@organiser_view
def entrant(request: SignedInRequest, dataset: Dataset, entrant: int) -> HttpResponse:
    found = get_object_or_404(dataset.entrants, id=entrant)
    if "password" in request.POST:
        return _reset_password(request, found)
    if request.method == "POST":
        given = cleaned(RulingForm(request.POST))
        rule_on_entrant(found, given["standing"], request.user, reason=given["reason"], seen=given["rulings"])
        messages.success(request, f"{found} is {found.standing}.")
        return redirect("organise-entrants", dataset.slug)
    context = {
        "dataset": dataset,
        "entrant": found,
        "owes_terms": owes_terms(dataset, found),
        "possible": possible_rulings(found),
        "others": found.team.members.exclude(id=found.id).select_related("user").order_by("joined_at", "id"),
        "team_goes_on": team_goes_on(found),
        "has_submitted": has_submitted(found.team),
        "why_no_reset": rosters.why_no_reset(found.user, request.user),
    }
    return render(request, "organiser/entrant.html", context)


def _reset_password(request: SignedInRequest, entrant: Entrant) -> HttpResponse:
    rosters.require_right_to_reset(entrant.user, request.user)
    require_confirmation(
        request,
        f"Reset the password of {entrant}?",
        "Their password and API tokens stop working, and they are signed out. You get the new password.",
        button="Reset",
        back=reverse("organise-entrants", args=[entrant.dataset.slug]),
        state=entrant.user.get_session_auth_hash(),
    )
    password = rosters.reset_password(entrant, request.user)
    context = {"dataset": entrant.dataset, "entrant": entrant, "password": password}
    return render(request, "organiser/password.html", context)


@organiser_view
@require_POST
def uninvite(request: SignedInRequest, dataset: Dataset, invitation: int) -> HttpResponse:
    rosters.withdraw_invitation(dataset, invitation, request.user)
    return redirect("organise-entrants", dataset.slug)


@organiser_view
def team(request: SignedInRequest, dataset: Dataset, team: int) -> HttpResponse:
    found = get_object_or_404(dataset.teams, id=team, for_baselines=False)
    form = TeamForm(request.POST or None, instance=found)
    if form.is_valid():
        with refusals_on(form):
            rule_on_team(found, request.user, **form.changes)
            messages.success(request, "Saved.")
            return redirect("organise-entrants", dataset.slug)
    return form_page(request, dataset, form, f"Team {found}", "Its members are told of each change.")


@organiser_view
def roster(request: SignedInRequest, dataset: Dataset) -> HttpResponse:
    form = RosterForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        try:
            with on_disk([form.cleaned_data["roster"]]) as (path,):
                enrolled = rosters.enrol(dataset, read_roster(path), request.user)
        except Rejected as rejected:
            for problem in rejected.problems:
                form.add_error("roster", code_spans(problem))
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
