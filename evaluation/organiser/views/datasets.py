"""The organiser's pages for a dataset and its protocols."""

import tempfile
from collections.abc import Iterable
from http import HTTPStatus

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.files.storage import default_storage
from django.core.paginator import Paginator
from django.db import transaction
from django.forms import BaseForm
from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from benchmark.accounts.models import SignedInRequest
from benchmark.errors.refusals import Refused
from benchmark.models import Dataset, Protocol, ReportedResult, Visibility
from benchmark.requests.confirmation import require_confirmation
from evaluation.embeddings.kits import issued_kit
from evaluation.jobs.faults import storage_faults
from evaluation.models import Job
from evaluation.organiser import actions
from evaluation.organiser.access import organiser_view
from evaluation.organiser.archive import write_archive
from evaluation.organiser.editing import DatasetForm, change_dataset
from evaluation.organiser.forms import (
    RulesForm,
)
from evaluation.organiser.imports import unfinished
from facebench.tables.problems import Rejected


def form_page(
    request: SignedInRequest, dataset: Dataset | None, form: BaseForm, title: str, intro: str = ""
) -> HttpResponse:
    context = {"dataset": dataset, "form": form, "title": title, "intro": intro}
    return render(request, "organiser/form.html", context, status=400 if form.errors else 200)


@login_required
def index(request: SignedInRequest) -> HttpResponse:
    context = {"datasets": request.user.organises.all(), "imports": unfinished(request.user)}
    return render(request, "organiser/index.html", context)


def overview_of(dataset: Dataset) -> str:
    return reverse("organise", args=[dataset.slug])


@organiser_view
def overview(request: SignedInRequest, dataset: Dataset) -> HttpResponse:
    protocols = list(dataset.protocols.select_related("phase", "truth", "next_truth"))
    unrevealed = actions.unrevealed(protocols)
    jobs = Job.objects.filter(submission__protocol__dataset=dataset).order_by("kind", "id")
    context = {
        "dataset": dataset,
        "faults": storage_faults(protocols),
        "protocols": protocols,
        "unrevealed": unrevealed,
        "why_no_reveal": actions.why_no_reveal(dataset, unrevealed),
        "pending": dataset.entrants.waiting().count(),
        "flagged": [protocol for protocol in protocols if protocol.latest_truth.flagged],
        "failed": jobs.failed().count(),
        "jobs": Paginator(jobs.live().select_related("submission__team", "submission__protocol"), 20).page(1),
        "reported": ReportedResult.objects.filter(protocol__dataset=dataset).select_related("protocol"),
    }
    return render(request, "organiser/overview.html", context)


def _saved(
    request: SignedInRequest, dataset: Dataset, form: BaseForm, action: str, names: Iterable[str]
) -> HttpResponse:
    if changes := [f"{name} = {str(form.cleaned_data[name])[:80]}" for name in names]:
        dataset.touch_boards()
        dataset.log(request.user, f"{action}: {'; '.join(changes)}")
    messages.success(request, "Saved.")
    return redirect("organise", dataset.slug)


@organiser_view
def edit(request: SignedInRequest, dataset: Dataset) -> HttpResponse:
    form = DatasetForm(request.POST or None, instance=dataset)
    if form.is_valid():
        change_dataset(dataset, form.changes, request.user)
        messages.success(request, "Saved.")
        return redirect("organise", dataset.slug)
    return form_page(request, dataset, form, "Text and entry")


@organiser_view
def edit_protocol(request: SignedInRequest, dataset: Dataset, protocol: str) -> HttpResponse:
    found = get_object_or_404(dataset.protocols, slug=protocol)
    form = RulesForm(request.POST or None, protocol=found)
    if form.is_valid():
        alone = form.cleaned_data.get("alone", False)
        with transaction.atomic():
            actions.change_rules(found, form.changes, alone=alone)
            Protocol.objects.filter(id=found.id).update(**form.text_changes)
            shared = "alone" in form.fields and form.changes and not alone
            action = f"Edited {protocol}" + (f" and its phase {found.phase}" if shared else "")
            return _saved(request, dataset, form, action, form.text_changes | form.changes)
    intro = "An upload that starts before the close counts. The close also freezes each team's entries."
    return form_page(request, dataset, form, f"Rules of {protocol}", intro)


@organiser_view
@require_POST
@transaction.atomic
def publish(request: SignedInRequest, dataset: Dataset) -> HttpResponse:
    dataset.lock()
    if dataset.visibility != Visibility.DRAFT:
        message = "This dataset is published already. Change who can see it under Text and entry."
        raise Refused(message, status=HTTPStatus.CONFLICT)
    if flagged := actions.flagged(dataset):
        require_confirmation(
            request,
            "Publish a list that gives labels away?",
            *(f"{protocol.slug}: {protocol.latest_truth.audit_summary}" for protocol in flagged),
            "Anyone who has downloaded the list keeps it, so a better list cannot mend this later.",
            button="Publish anyway",
            back=overview_of(dataset),
        )
    to = Visibility.ENTRANTS if "entrants" in request.POST else Visibility.PUBLIC
    actions.publish(dataset, request.user, to)
    return redirect("organise", dataset.slug)


@organiser_view
@require_POST
def reveal(request: SignedInRequest, dataset: Dataset) -> HttpResponse:
    protocols = actions.unrevealed(list(dataset.protocols.all()))
    if reason := actions.why_no_reveal(dataset, protocols):
        raise Refused(reason)
    slugs = ", ".join(protocol.slug for protocol in protocols)
    consequences = [f"Everyone sees the final board of {slugs}, and no more uploads are taken, for good."]
    if unlucky := actions.teams_failed_last(protocols):
        consequences.append(
            f"The server failed on the last upload of: {', '.join(unlucky)}. To let them send it again, "
            "cancel, and grant them a later close under Entrants."
        )
    require_confirmation(
        request, "Reveal the final board?", *consequences, button="Reveal", back=overview_of(dataset)
    )
    actions.reveal(dataset, request.user)
    messages.success(request, "The private board is revealed.")
    return redirect("organise", dataset.slug)


@organiser_view
@require_POST
def turn_open(request: SignedInRequest, dataset: Dataset, protocol: str) -> HttpResponse:
    found = get_object_or_404(dataset.protocols, slug=protocol)
    actions.require_revealed(found)
    require_confirmation(
        request,
        f"Turn {protocol} open?",
        "Curves and single trials will give the labels away, for good. The final board stays as it is.",
        button="Turn it open",
        back=overview_of(dataset),
    )
    actions.turn_open(found, request.user)
    return redirect("organise", dataset.slug)


@organiser_view
@require_POST
def discard(request: SignedInRequest, dataset: Dataset) -> HttpResponse:
    actions.require_unused_draft(dataset)
    require_confirmation(
        request,
        f"Delete the draft {dataset}?",
        "Its truth, text, entrants and log are deleted for good, and its slug is free again.",
        button="Delete",
        back=overview_of(dataset),
    )
    actions.discard(dataset)
    return redirect("organise-index")


@organiser_view
def log(request: SignedInRequest, dataset: Dataset) -> HttpResponse:
    page = Paginator(dataset.audit_log.all(), 100).get_page(request.GET.get("page"))
    return render(request, "organiser/log.html", {"dataset": dataset, "page": page})


@organiser_view
def kit(request: SignedInRequest, dataset: Dataset) -> FileResponse:
    if not dataset.kit_file:
        raise Http404
    try:
        file = default_storage.open(dataset.kit_file) if "all" in request.GET else issued_kit(dataset)
    except Rejected as too_early:
        raise Refused(str(too_early)) from None
    dataset.log(request.user, "Downloaded the release kit")
    return FileResponse(file, as_attachment=True, filename=f"{dataset.slug}-kit.zip")


@organiser_view
def export(request: SignedInRequest, dataset: Dataset) -> FileResponse:
    dataset.log(request.user, "Exported everything")
    file = tempfile.TemporaryFile()  # noqa: SIM115 - the response closes it
    write_archive(dataset, request.user, file)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=f"{dataset.slug}.zip")
