"""The page of a dataset's organisers."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from benchmark.accounts.models import SignedInRequest
from benchmark.forms import refusals_on, status_of
from benchmark.models import Dataset
from benchmark.requests.confirmation import require_confirmation
from evaluation.organiser.access import organiser_view
from evaluation.organiser.people.forms import OrganiserForm
from evaluation.organiser.people.organisers import (
    add_organiser,
    listed_organiser,
    remove_organiser,
    require_removable,
)


@organiser_view
def organisers(request: SignedInRequest, dataset: Dataset) -> HttpResponse:
    form = OrganiserForm(request.POST or None)
    if form.is_valid():
        user = form.cleaned_data["username"]
        with refusals_on(form, "username"):
            done = add_organiser(dataset, user, request.user)
            messages.success(request, f"{done}." if done else f"{user} is on the list already.")
            return redirect("organise-organisers", dataset.slug)
    context = {
        "dataset": dataset,
        "title": "Organisers",
        "form": form,
        "organisers": dataset.organisers.order_by("username"),
        "invitations": dataset.organiser_invitations.select_related("user"),
    }
    return render(request, "organiser/organisers.html", context, status=status_of(form))


@organiser_view
@require_POST
def remove(request: SignedInRequest, dataset: Dataset, username: str) -> HttpResponse:
    user, page = listed_organiser(dataset, username), reverse("organise-organisers", args=[dataset.slug])
    leaves = user == request.user
    if dataset.is_organised_by(user):
        require_removable(dataset, user)
        who = "You lose" if leaves else "They lose"
        require_confirmation(
            request,
            f"Stop organising {dataset}?" if leaves else f"Remove the organiser {user}?",
            f"{who} these pages, the truth and the private results. Only an invitation gives them back.",
            button="Leave" if leaves else "Remove",
            back=page,
        )
    messages.success(request, f"{remove_organiser(dataset, user, request.user)}.")
    return redirect("organise-index" if leaves else page)
