"""The organiser's pages for a dataset and its protocols."""

import tempfile
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.files.storage import default_storage
from django.core.paginator import Paginator
from django.db import transaction
from django.forms import BaseForm, ModelForm
from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from benchmark.accounts.models import SignedInRequest
from benchmark.errors.refusals import Refused
from benchmark.models import Dataset, ReportedResult, Visibility
from evaluation.models import Job
from evaluation.organiser import actions
from evaluation.organiser.access import organiser_view, takes_organisers_file
from evaluation.organiser.archive import write_archive
from evaluation.organiser.forms import (
    CorrectionForm,
    DatasetForm,
    NewDatasetForm,
    ProtocolForm,
    ReportedForm,
    on_disk,
)
from evaluation.truths.importing import import_dataset
from facebench.tables.problems import Rejected


def form_page(
    request: SignedInRequest, dataset: Dataset | None, form: BaseForm, title: str, intro: str = ""
) -> HttpResponse:
    context = {"dataset": dataset, "form": form, "title": title, "intro": intro}
    return render(request, "organiser/form.html", context, status=400 if form.errors else 200)


@login_required
def index(request: SignedInRequest) -> HttpResponse:
    return render(request, "organiser/index.html", {"datasets": request.user.organises.all()})


def _imported(request: SignedInRequest, dataset: Dataset, form: CorrectionForm) -> bool:
    try:
        with on_disk(form.cleaned_data["lists"]) as paths:
            outcomes = import_dataset(dataset, paths, form.choices(), actor=request.user)
    except Rejected as rejected:
        for problem in rejected.problems:
            form.add_error(None, str(problem))
        return False
    messages.success(request, "; ".join(f"{slug}: {outcome}" for slug, outcome in outcomes.items()) + ".")
    return True


@takes_organisers_file
@login_required
def create(request: SignedInRequest) -> HttpResponse:
    if not request.user.is_organiser:
        raise Refused("Only organisers can create datasets. Ask the server's operator.")
    form = NewDatasetForm(
        request.POST or None,
        request.FILES or None,
        instance=Dataset(kind="table", visibility=Visibility.DRAFT),
    )
    if form.is_valid() and _imported(request, form.instance, form):
        return redirect("organise", form.instance.slug)
    return form_page(request, None, form, "Create a dataset", "Nobody else sees it until you publish it.")


@takes_organisers_file
@organiser_view
def correct(request: SignedInRequest, dataset: Dataset) -> HttpResponse:
    form = CorrectionForm(request.POST or None, request.FILES or None)
    if form.is_valid() and _imported(request, dataset, form):
        return redirect("organise", dataset.slug)
    intro = (
        "Upload the whole corrected files. Labels may change and trials may go. Every submission is rescored "
        "in place, and the board switches once all are done."
    )
    return form_page(request, dataset, form, "Correct the truth", intro)


@organiser_view
def overview(request: SignedInRequest, dataset: Dataset) -> HttpResponse:
    protocols = list(dataset.protocols.select_related("truth", "next_truth"))
    unrevealed = [protocol for protocol in protocols if protocol.sealed and not protocol.revealed_at]
    jobs = Job.objects.filter(submission__protocol__dataset=dataset).order_by("rescoring", "id")
    context = {
        "dataset": dataset,
        "protocols": protocols,
        "unrevealed": unrevealed,
        "why_no_reveal": actions.why_no_reveal(dataset, unrevealed),
        "pending": dataset.entrants.filter(approved=False).count(),
        "jobs": Paginator(jobs.select_related("submission__team", "submission__protocol"), 20).page(1),
        "reported": ReportedResult.objects.filter(protocol__dataset=dataset).select_related("protocol"),
    }
    return render(request, "organiser/overview.html", context)


def _save(request: SignedInRequest, dataset: Dataset, form: ModelForm[Any], action: str) -> HttpResponse:
    # Only the form's fields: a worker may have changed the others since this row was read.
    fields = [name for name in form.fields if name in (form._meta.fields or ())]
    with transaction.atomic():
        form.instance.save(update_fields=fields if form.instance.pk else None)
        dataset.touch_boards()
        changes = (
            f"{name} = {str(form.cleaned_data[name])[:80]}" for name in form.changed_data if name in fields
        )
        dataset.log(request.user, f"{action}: {'; '.join(changes) or 'no change'}")
    messages.success(request, "Saved.")
    return redirect("organise", dataset.slug)


@organiser_view
def edit(request: SignedInRequest, dataset: Dataset) -> HttpResponse:
    form = DatasetForm(request.POST or None, instance=dataset)
    if form.is_valid():
        return _save(request, dataset, form, "Edited the dataset")
    return form_page(request, dataset, form, "Text and entry")


@organiser_view
def edit_protocol(request: SignedInRequest, dataset: Dataset, protocol: str) -> HttpResponse:
    form = ProtocolForm(request.POST or None, instance=get_object_or_404(dataset.protocols, slug=protocol))
    if form.is_valid():
        return _save(request, dataset, form, f"Edited {protocol}")
    return form_page(
        request, dataset, form, f"Rules of {protocol}", "What is uploaded before the close counts."
    )


@organiser_view
def add_reported(request: SignedInRequest, dataset: Dataset, protocol: str) -> HttpResponse:
    found = get_object_or_404(dataset.protocols, slug=protocol)
    form = ReportedForm(request.POST or None, request.FILES or None, protocol=found)
    if form.is_valid():
        return _save(request, dataset, form, f"Added a reported result to {protocol}")
    return form_page(
        request, dataset, form, "Add a result reported in a paper", "It is shown, and never ranked."
    )


@organiser_view
@require_POST
@transaction.atomic
def remove_reported(request: SignedInRequest, dataset: Dataset, reported: int) -> HttpResponse:
    found = get_object_or_404(ReportedResult, protocol__dataset=dataset, id=reported)
    found.delete()
    dataset.touch_boards()
    dataset.log(request.user, f"Removed the reported result {found}")
    return redirect("organise", dataset.slug)


@organiser_view
@require_POST
@transaction.atomic
def publish(request: SignedInRequest, dataset: Dataset) -> HttpResponse:
    dataset.visibility = Visibility.ENTRANTS if "entrants" in request.POST else Visibility.PUBLIC
    dataset.save(update_fields=["visibility"])
    dataset.log(request.user, f"Published to: {dataset.get_visibility_display().lower()}")
    return redirect("organise", dataset.slug)


def _require_confirmation(request: SignedInRequest) -> None:
    if "sure" not in request.POST:
        raise Refused("This cannot be undone, so tick the box to confirm it.")


@organiser_view
@require_POST
def reveal(request: SignedInRequest, dataset: Dataset) -> HttpResponse:
    _require_confirmation(request)
    actions.reveal(dataset, request.user)
    messages.success(request, "The private board is revealed.")
    return redirect("organise", dataset.slug)


@organiser_view
@require_POST
def turn_open(request: SignedInRequest, dataset: Dataset, protocol: str) -> HttpResponse:
    _require_confirmation(request)
    actions.turn_open(get_object_or_404(dataset.protocols, slug=protocol), request.user)
    return redirect("organise", dataset.slug)


@organiser_view
@require_POST
def discard(request: SignedInRequest, dataset: Dataset) -> HttpResponse:
    _require_confirmation(request)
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
    dataset.log(request.user, "Downloaded the release kit")
    return FileResponse(
        default_storage.open(dataset.kit_file), as_attachment=True, filename=f"{dataset.slug}-kit.zip"
    )


@organiser_view
def export(request: SignedInRequest, dataset: Dataset) -> FileResponse:
    dataset.log(request.user, "Exported everything")
    file = tempfile.TemporaryFile()  # noqa: SIM115 - the response closes it
    write_archive(dataset, request.user, file)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=f"{dataset.slug}.zip")
