"""The organiser's page for correcting the truth, going back, and rescorings that failed."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from benchmark.accounts.models import SignedInRequest
from benchmark.forms import cleaned
from benchmark.models import Dataset
from benchmark.requests.confirmation import require_confirmation
from evaluation.models import Import
from evaluation.organiser import actions, imports
from evaluation.organiser.access import organiser_view, takes_organisers_file
from evaluation.organiser.forms import MetricForm
from evaluation.organiser.import_forms import CorrectionForm
from evaluation.organiser.views.imports import CORRECT, receive
from evaluation.truths import switching


def _page_of(dataset: Dataset) -> str:
    return reverse("organise-correct", args=[dataset.slug])


@takes_organisers_file
@organiser_view
def correct(request: SignedInRequest, dataset: Dataset) -> HttpResponse:
    if request.method == "POST":
        return receive(request, CORRECT, dataset)
    protocols = [
        {
            "protocol": protocol,
            "versions": protocol.versions.filter(sealed=protocol.latest_truth.sealed).order_by("-id"),
            "failed": switching.rescorings(protocol).failed().select_related("submission__team"),
            "lost": switching.lost_answers(protocol),
        }
        for protocol in dataset.protocols.select_related("truth", "next_truth")
    ]
    context = {
        "dataset": dataset,
        "form": CorrectionForm(dataset=dataset),
        "title": "Correct the truth",
        "protocols": protocols,
        "imports": imports.unfinished(request.user).filter(dataset=dataset),
    }
    return render(request, "organiser/truths.html", context)


@organiser_view
@require_POST
def go_back(request: SignedInRequest, dataset: Dataset, protocol: str, version: int) -> HttpResponse:
    found = get_object_or_404(dataset.protocols, slug=protocol)
    back_to = get_object_or_404(found.versions, id=version)
    wanted = Import(user=request.user, dataset=dataset, back_to=back_to, target={"protocol": protocol})
    return redirect(imports.start(wanted))


@organiser_view
@require_POST
def rank_by(request: SignedInRequest, dataset: Dataset, protocol: str) -> HttpResponse:
    found = get_object_or_404(dataset.protocols, slug=protocol)
    metric = cleaned(MetricForm(request.POST, protocol=found))["primary"]
    return redirect(imports.start_ranking_by(found, metric, request.user))


@organiser_view
@require_POST
def retry(request: SignedInRequest, dataset: Dataset, protocol: str) -> HttpResponse:
    actions.retry(get_object_or_404(dataset.protocols, slug=protocol), request.user)
    return redirect("organise", dataset.slug)


@organiser_view
@require_POST
def give_up_answers(request: SignedInRequest, dataset: Dataset, protocol: str) -> HttpResponse:
    found = get_object_or_404(dataset.protocols, slug=protocol)
    if lost := switching.lost_answers(found):
        names = "; ".join(f"{job.submission} by {job.own_submission.team}" for job in lost)
        require_confirmation(
            request,
            "Go on without the lost answers?",
            f"These keep their last results, marked as not rescored, and are never rescored again: {names}.",
            "If a backup has the files, put them back and try again instead.",
            button="Go on without them",
            back=_page_of(dataset),
        )
        actions.give_up_answers(found, request.user, lost)
    return redirect("organise", dataset.slug)
