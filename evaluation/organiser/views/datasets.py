"""The organiser's pages for a dataset and its protocols."""

import tempfile
from http import HTTPStatus

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.db import transaction
from django.forms import BaseForm
from django.http import FileResponse, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from benchmark.accounts.models import SignedInRequest
from benchmark.errors.refusals import Refused
from benchmark.forms import status_of
from benchmark.models import Dataset, ImportRecord, Phase, Protocol, ReportedResult, Visibility
from benchmark.requests.confirmation import require_confirmation
from evaluation.challenges.exporting import suites_of
from evaluation.jobs.faults import storage_faults
from evaluation.models import Job
from evaluation.organiser import actions, reveals
from evaluation.organiser.access import organiser_view
from evaluation.organiser.archive import write_archive
from evaluation.organiser.downloads import challenge_response, kit_response
from evaluation.organiser.editing import DatasetForm, change_dataset
from evaluation.organiser.import_forms import OPTIONS
from evaluation.organiser.imports import unfinished
from evaluation.organiser.wording import reworded
from evaluation.truths.overlaps import findings


def form_page(
    request: SignedInRequest, dataset: Dataset | None, form: BaseForm, title: str, intro: str = ""
) -> HttpResponse:
    context = {"dataset": dataset, "form": form, "title": title, "intro": intro}
    return render(request, "organiser/form.html", context, status=status_of(form))


@login_required
def index(request: SignedInRequest) -> HttpResponse:
    context = {"datasets": request.user.organises.all(), "imports": unfinished(request.user)}
    return render(request, "organiser/index.html", context)


def overview_of(dataset: Dataset) -> str:
    return reverse("organise", args=[dataset.slug])


def _phase_section(phase: Phase, protocols: list[Protocol]) -> dict[str, object]:
    own = [protocol for protocol in protocols if protocol.phase == phase]
    hidden = reveals.to_reveal(phase) if any(protocol.hidden for protocol in own) else []
    return {
        "phase": phase,
        "protocols": own,
        "hidden": hidden,
        "why_no_reveal": reveals.why_no_reveal(phase, hidden),
    }


def _notes(record: ImportRecord) -> list[str]:
    slugs = "" if record.whole else ", ".join(record.protocols.values_list("slug", flat=True)) + ": "
    return [slugs + reworded(note, OPTIONS) for note in record.notes]


@organiser_view
def overview(request: SignedInRequest, dataset: Dataset) -> HttpResponse:
    protocols = list(dataset.protocols.select_related("phase", "truth", "next_truth"))
    records = list(dataset.import_records.all())
    jobs = Job.objects.filter(submission__protocol__dataset=dataset).order_by("kind", "id")
    context = {
        "dataset": dataset,
        "faults": storage_faults(protocols),
        "phases": [_phase_section(phase, protocols) for phase in dataset.phases.in_order()],
        "notes": [note for record in records for note in _notes(record)],
        "has_kit": any(protocol.latest_truth.kit_file for protocol in protocols),
        "suites": suites_of(dataset),
        "pending": dataset.entrants.waiting().count(),
        "findings": findings(dataset),
        "keeps_ids": any(record.options.get("keep_ids") for record in records),
        "failed": jobs.failed().count(),
        "jobs": Paginator(jobs.live().select_related("submission__team", "submission__protocol"), 20).page(1),
        "reported": ReportedResult.objects.filter(protocol__dataset=dataset).select_related("protocol"),
    }
    return render(request, "organiser/overview.html", context)


@organiser_view
def edit(request: SignedInRequest, dataset: Dataset) -> HttpResponse:
    form = DatasetForm(request.POST or None, instance=dataset)
    if form.is_valid():
        change_dataset(dataset, form.changes, request.user)
        messages.success(request, "Saved.")
        return redirect("organise", dataset.slug)
    return form_page(request, dataset, form, "Text and entry")


@organiser_view
@require_POST
@transaction.atomic
def publish(request: SignedInRequest, dataset: Dataset) -> HttpResponse:
    dataset.lock()
    if dataset.visibility != Visibility.DRAFT:
        message = "This dataset is published already. Change who can see it under Text and entry."
        raise Refused(message, status=HTTPStatus.CONFLICT)
    if leaks := findings(dataset):
        require_confirmation(
            request,
            "Publish a list that gives labels away?",
            *leaks,
            "Anyone who has downloaded the list keeps it, so a better list cannot mend this later.",
            button="Publish anyway",
            back=overview_of(dataset),
        )
    to = Visibility.ENTRANTS if "entrants" in request.POST else Visibility.PUBLIC
    actions.publish(dataset, request.user, to)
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
    return kit_response(dataset, request.user)


@organiser_view
def challenge(request: SignedInRequest, dataset: Dataset) -> FileResponse:
    return challenge_response(dataset)


@organiser_view
def export(request: SignedInRequest, dataset: Dataset) -> FileResponse:
    dataset.log(request.user, "Exported everything")
    file = tempfile.TemporaryFile()  # noqa: SIM115 - the response closes it
    write_archive(dataset, request.user, file)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=f"{dataset.slug}.zip")
