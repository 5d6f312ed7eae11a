"""The organiser's page for announcements."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from benchmark.accounts.models import SignedInRequest
from benchmark.forms import status_of
from benchmark.models import Dataset
from benchmark.requests.confirmation import require_confirmation
from evaluation.notices.telling import announce, retract
from evaluation.organiser.access import organiser_view
from evaluation.organiser.people.forms import AnnouncementForm


@organiser_view
def announcements(request: SignedInRequest, dataset: Dataset) -> HttpResponse:
    form = AnnouncementForm(request.POST or None)
    if form.is_valid():
        announce(dataset, form.cleaned_data["text"], request.user)
        messages.success(request, "Announced.")
        return redirect("organise-announcements", dataset.slug)
    context = {
        "dataset": dataset,
        "title": "Announcements",
        "form": form,
        "readers": dataset.audience().count(),
    }
    return render(request, "organiser/announcements.html", context, status=status_of(form))


@organiser_view
@require_POST
def delete(request: SignedInRequest, dataset: Dataset, announcement: int) -> HttpResponse:
    found = get_object_or_404(dataset.announcements, id=announcement)
    page = reverse("organise-announcements", args=[dataset.slug])
    consequence = (
        "It leaves the page and the entrants' notices, but not the mail that was sent. The log keeps it."
    )
    require_confirmation(
        request, "Delete this announcement?", str(found), consequence, button="Delete", back=page
    )
    retract(found, request.user)
    return redirect(page)
