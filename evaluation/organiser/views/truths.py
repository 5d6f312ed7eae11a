"""The organiser's page for correcting the truth, going back, and rescorings that failed."""

from collections.abc import Iterable
from http import HTTPStatus

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from benchmark.accounts.models import SignedInRequest
from benchmark.confirmation import require_confirmation
from benchmark.errors.refusals import Refused
from benchmark.models import Dataset
from evaluation.organiser import actions
from evaluation.organiser.access import organiser_view, takes_organisers_file
from evaluation.organiser.forms import CorrectionForm
from evaluation.organiser.held_files import PENDING, HeldFiles
from evaluation.organiser.views.datasets import add_problems
from evaluation.truths import corrections, switching
from evaluation.truths.importing import Choices, plan_import, save_import
from facebench.tables.problems import Rejected

AFTERWARDS = "The board switches once every entry is rescored. You can go back to the present version later."


def _page_of(dataset: Dataset) -> str:
    return reverse("organise-correct", args=[dataset.slug])


def _state(changes: Iterable[corrections.Correction]) -> str:
    """Another correction since the preview asks again, even where the counts are the same."""
    return " ".join(str(correction.earlier.id) for correction in changes)


def _correct(request: SignedInRequest, dataset: Dataset, form: CorrectionForm) -> bool:
    """Asks first where the files change anything. False when the form has errors to show."""
    if PENDING not in request.POST:
        if not form.is_valid():
            return False
        # The question's page posts these fields again, in place of the files.
        request.POST = request.POST.copy()  # type: ignore[assignment]
        held = HeldFiles.hold(form.cleaned_data["lists"], vars(form.choices()))
        request.POST[PENDING] = held.token(salt=dataset.key)  # type: ignore[misc]
    held = HeldFiles.of_token(request.POST[PENDING], salt=dataset.key)
    try:
        with held.paths() as paths:
            plan = plan_import(dataset, paths, Choices(**held.choices))
        if preview := plan.preview():
            question = "Correct the truth?"
            require_confirmation(
                request,
                question,
                *preview,
                AFTERWARDS,
                button="Correct",
                back=_page_of(dataset),
                state=_state(plan.corrections.values()),
            )
        outcomes = save_import(plan, request.user)
    except Rejected as rejected:
        outcomes = {}
        form.errors.clear()
        add_problems(form, rejected)
    held.delete()
    if outcomes:
        messages.success(request, "; ".join(f"{slug}: {outcome}" for slug, outcome in outcomes.items()) + ".")
    return bool(outcomes)


@takes_organisers_file
@organiser_view
def correct(request: SignedInRequest, dataset: Dataset) -> HttpResponse:
    form = CorrectionForm(*((request.POST, request.FILES) if request.method == "POST" else ()))
    if form.is_bound and _correct(request, dataset, form):
        return redirect("organise", dataset.slug)
    protocols = [
        {
            "protocol": protocol,
            "versions": protocol.versions.filter(sealed=protocol.latest_truth.sealed).order_by("-id"),
            "failed": switching.rescorings(protocol).failed().select_related("submission__team"),
            "lost": switching.lost_answers(protocol),
        }
        for protocol in dataset.protocols.select_related("truth", "next_truth")
    ]
    context = {"dataset": dataset, "form": form, "title": "Correct the truth", "protocols": protocols}
    return render(request, "organiser/truths.html", context, status=400 if form.errors else 200)


@organiser_view
@require_POST
def go_back(request: SignedInRequest, dataset: Dataset, protocol: str, version: int) -> HttpResponse:
    found = get_object_or_404(dataset.protocols, slug=protocol)
    try:
        correction = corrections.way_back(found, get_object_or_404(found.versions, id=version))
        question = f"Go back to version {correction.version}?"
        require_confirmation(
            request,
            question,
            *correction.preview(),
            AFTERWARDS,
            button="Go back",
            back=_page_of(dataset),
            state=_state([correction]),
        )
        corrections.go_back(correction, request.user)
    except Rejected as rejected:
        raise Refused(str(rejected), status=HTTPStatus.CONFLICT) from None
    messages.success(request, f"{protocol} goes back to version {correction.version}.")
    return redirect(_page_of(dataset))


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
