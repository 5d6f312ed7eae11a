"""Sending a dataset's files, and the page that follows them to their outcome."""

from http import HTTPStatus
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db import transaction
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache

from benchmark.accounts.models import SignedInRequest
from benchmark.errors.refusals import Refused
from benchmark.models import Dataset
from benchmark.requests.confirmation import require_confirmation
from benchmark.requests.waiting import until_ready
from evaluation.jobs.queue import ahead_of
from evaluation.models import Import, ImportStatus
from evaluation.organiser import imports
from evaluation.organiser.access import takes_organisers_file
from evaluation.organiser.forms import CorrectionForm, NewDatasetForm
from facebench.tables.problems import Question, counted

AFTERWARDS = "The board switches once every entry is rescored. You can go back to the present version later."
CHANGED = "This has changed since you were asked, so nothing was done yet."
# The field that names an earlier import, whose files are to be used again.
PENDING = "pending"


def _form(dataset: Dataset | None, given: Any, uploads: Any, held: imports.Files) -> CorrectionForm:
    form = (
        CorrectionForm(given, uploads)
        if dataset
        else NewDatasetForm(given, uploads, instance=Dataset(kind="table"))
    )
    if held:
        form.fields["lists"].required = False
        form.fields[
            "lists"
        ].help_text = f"Leave it empty to go on with {', '.join(name for _, name in held)}."
    return form


def _form_page(
    request: SignedInRequest, dataset: Dataset | None, form: CorrectionForm, **more: object
) -> HttpResponse:
    context = {
        "dataset": dataset,
        "form": form,
        "title": "Correct the truth" if dataset else "Create a dataset",
        "intro": "" if dataset else "Nobody else sees it until you publish it.",
        "button": "Preview" if dataset else "Save",
        "action": reverse("organise-correct", args=[dataset.slug]) if dataset else reverse("organise-create"),
    }
    return render(request, "organiser/form.html", context | more, status=400 if form.errors else 200)


def receive(request: SignedInRequest, dataset: Dataset | None) -> HttpResponse:
    """Takes the form that creates a dataset, or that corrects this one."""
    given = request.POST.copy()
    if "choice" in given:
        given["headings"] = f"{given.get('headings', '')}\n{given['choice']}".strip()
    pending = "" if request.FILES else request.POST.get(PENDING, "")
    held = imports.held_files(request.user, pending) if pending else []
    form = _form(dataset, given, request.FILES, held)
    if not form.is_valid():
        return _form_page(request, dataset, form, pending=pending)
    fields = {name: given[name] for name in form.fields if name in given}
    if isinstance(form, NewDatasetForm):
        fields |= {name: getattr(form.instance, name) for name in ("title", "slug", "kind", "key")}
    files = held or imports.hold(form.cleaned_data["lists"])
    wanted = Import(
        user=request.user, dataset=dataset, files=files, fields=fields, choices=vars(form.choices())
    )
    return redirect(imports.start(wanted))


@takes_organisers_file
@login_required
def create(request: SignedInRequest) -> HttpResponse:
    if not request.user.is_organiser:
        raise Refused("Only organisers can create datasets. Ask the server's operator.")
    if request.method == "POST":
        return receive(request, None)
    return _form_page(request, None, _form(None, None, None, []))


@login_required
@never_cache
def follow(request: SignedInRequest, id: UUID) -> HttpResponse:
    found = get_object_or_404(request.user.imports, id=id)
    if found.dataset and not found.dataset.is_organised_by(request.user):
        raise Http404
    if request.method == "POST":
        return _agree(request, found)
    working = request.user.imports.filter(id=id, status=ImportStatus.WORKING)
    if page := until_ready(request, lambda: not working.exists(), lambda: _progress(request, id)):
        return page
    found = get_object_or_404(request.user.imports, id=id)
    if found.status == ImportStatus.ASKING:
        _ask(request, found)
    if found.status == ImportStatus.REJECTED:
        return _rejected(request, found)
    if found.status == ImportStatus.DONE and found.dataset:
        messages.success(request, " ".join(found.messages))
        return redirect("organise", found.dataset.slug)
    return redirect(found)


def _progress(request: SignedInRequest, id: UUID) -> dict[str, object]:
    found, steps = get_object_or_404(request.user.imports, id=id), len(imports.STEPS) - 1
    doing = f"Step {found.step} of {steps}: {imports.STEPS[found.step].lower()}."
    if not found.step:
        ahead = ahead_of(imports.key_of(found))
        doing = imports.STEPS[0] + (f", behind {counted(ahead, 'job')}." if ahead else ".")
    title = f"Importing {found.fields.get('title')}"
    if found.dataset:
        title = f"{'Correcting' if found.agreed else 'Previewing a correction of'} {found.dataset}"
    return {"title": title, "doing": doing, "step": found.step, "steps": steps}


def _ask(request: SignedInRequest, found: Import) -> None:
    """Returns only when the request agrees to the preview as it stands."""
    assert found.dataset
    require_confirmation(
        request,
        f"Go back to version {found.back_to}?" if found.back_to else "Correct the truth?",
        *[CHANGED] * found.agreed,
        *found.preview,
        AFTERWARDS,
        button="Go back" if found.back_to else "Correct",
        back=reverse("organise-correct", args=[found.dataset.slug]),
        state=found.earlier_versions,
    )


@transaction.atomic
def _agree(request: SignedInRequest, found: Import) -> HttpResponse:
    asking = Import.objects.select_for_update().filter(id=found.id, status=ImportStatus.ASKING).first()
    if asking:
        _ask(request, asking)
        asking.agreed = True
        imports.start(asking)
    return redirect(found)


def _rejected(request: SignedInRequest, found: Import) -> HttpResponse:
    if found.back_to_id:
        raise Refused(" ".join(found.messages), status=HTTPStatus.CONFLICT)
    form = _form(found.dataset, found.fields, None, found.files)
    form.is_valid()
    for message in found.messages:
        form.add_error(None, message)
    question = Question.from_json(found.question) if found.question else None
    return _form_page(request, found.dataset, form, pending=found.id, question=question)
