"""Sending a dataset's files, and the page that follows them to their outcome."""

from collections.abc import Callable
from functools import partial
from http import HTTPStatus
from typing import Any, NamedTuple
from uuid import UUID

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache

from benchmark.accounts.models import SignedInRequest
from benchmark.errors.refusals import Refused
from benchmark.models import Dataset
from benchmark.requests.confirmation import require_confirmation
from benchmark.requests.waiting import until_ready
from benchmark.templatetags.prose import code_spans
from evaluation.jobs.queue import ahead_of
from evaluation.models import Import, ImportStatus
from evaluation.organiser import imports
from evaluation.organiser.access import organiser_view, require_right_to_create, takes_organisers_file
from evaluation.organiser.import_forms import (
    ROLES,
    CorrectionForm,
    FilesForm,
    NewDatasetForm,
    NewProtocolForm,
    headings_from,
    role_of,
)
from facebench.tables.problems import Question, counted

AFTERWARDS = "The board switches once every entry is rescored. You can go back to the present version later."
FOR_GOOD = "Anyone who has downloaded the list keeps it, so a better list cannot mend this later."
CHANGED = "This has changed since you were asked, so nothing was done yet."
# The field that names an earlier import, whose files are to be used again.
PENDING = "pending"


class Purpose(NamedTuple):
    form: Callable[..., FilesForm]
    title: str
    intro: str
    button: str
    page: str


CREATE = Purpose(
    NewDatasetForm, "Create a dataset", "Nobody else sees it until you publish it.", "Save", "organise-create"
)
ADD = Purpose(
    NewProtocolForm, "Add a protocol", "It shares the dataset's entrants and teams.", "Save", "organise-add"
)
CORRECT = Purpose(CorrectionForm, "Correct the truth", "", "Preview", "organise-correct")


def _form(
    purpose: Purpose, dataset: Dataset | None, given: Any, uploads: Any, held: imports.Files
) -> FilesForm:
    form = purpose.form(given, uploads, **{"dataset": dataset} if dataset else {})
    if held:
        lists = form.fields["lists"]
        lists.required = False
        lists.help_text = f"Leave it empty to go on with {', '.join(name for _, name in held)}."
    return form


def _form_page(
    request: SignedInRequest, purpose: Purpose, dataset: Dataset | None, form: FilesForm, **more: object
) -> HttpResponse:
    action = reverse(purpose.page, args=[dataset.slug] if dataset else [])
    context = purpose._asdict() | {"dataset": dataset, "form": form, "action": action, "roles": ROLES}
    return render(request, "organiser/import.html", context | more, status=400 if form.errors else 200)


def receive(request: SignedInRequest, purpose: Purpose, dataset: Dataset | None) -> HttpResponse:
    if request.method != "POST":
        return _form_page(request, purpose, dataset, _form(purpose, dataset, None, None, []))
    given = request.POST.copy()
    given["headings"] = headings_from(given.dict())  # type: ignore[arg-type]
    pending = "" if request.FILES else request.POST.get(PENDING, "")
    held = imports.held_files(request.user, pending) if pending else []
    form = _form(purpose, dataset, given, request.FILES, held)
    if not form.is_valid():
        earlier = request.user.imports.filter(id=pending).first() if pending else None
        return _form_page(request, purpose, dataset, form, pending=pending, **_columns(earlier, form))
    files = held or imports.hold(form.cleaned_data["lists"])
    return redirect(imports.start_from(form, request.user, dataset, files, look="look" in given))


@takes_organisers_file
@login_required
def create(request: SignedInRequest) -> HttpResponse:
    require_right_to_create(request.user)
    return receive(request, CREATE, None)


@takes_organisers_file
@organiser_view
def add_protocol(request: SignedInRequest, dataset: Dataset) -> HttpResponse:
    return receive(request, ADD, dataset)


@login_required
@never_cache
def follow(request: SignedInRequest, id: UUID) -> HttpResponse:
    found = imports.find(request.user, id)
    if request.method == "POST":
        imports.agree(found, partial(_ask, request))
        return redirect(found)
    working = request.user.imports.filter(id=id, status=ImportStatus.WORKING)
    if page := until_ready(request, lambda: not working.exists(), lambda: _progress(request, id)):
        return page
    found = get_object_or_404(request.user.imports, id=id)
    if found.status == ImportStatus.ASKING:
        _ask(request, found)
    if found.status == ImportStatus.REJECTED:
        return _rejected(request, found)
    if found.status == ImportStatus.DONE:
        messages.success(request, " ".join(found.messages))
        return redirect("organise", found.dataset.slug) if found.dataset else redirect("organise-index")
    return redirect(found)


def _progress(request: SignedInRequest, id: UUID) -> dict[str, object]:
    found, steps = get_object_or_404(request.user.imports, id=id), len(imports.STEPS) - 1
    doing = f"Step {found.step} of {steps}: {imports.STEPS[found.step].lower()}."
    if not found.step:
        ahead = ahead_of(imports.key_of(found))
        doing = imports.STEPS[0] + (f", behind {counted(ahead, 'job')}." if ahead else ".")
    title = f"Importing {found.fields.get('title') or found.fields.get('protocol') or 'a challenge file'}"
    if found.dataset and _purpose(found) is CORRECT:
        title = f"{'Correcting' if found.agreed else 'Previewing a correction of'} {found.dataset}"
    return {"title": title, "doing": doing, "step": found.step, "steps": steps}


def _purpose(found: Import) -> Purpose:
    return CREATE if not found.dataset else ADD if found.target.get("kind") else CORRECT


def _ask(request: SignedInRequest, found: Import) -> None:
    """Returns only when the request agrees to the preview as it stands."""
    assert found.dataset
    question, button, afterwards = "Correct the truth?", "Correct", AFTERWARDS
    if found.back_to:
        question, button = f"Go back to version {found.back_to}?", "Go back"
    elif not found.files:
        question, button = "Rank by another metric?", "Change the metric"
    elif _purpose(found) is ADD:
        question, button, afterwards = "Add a list that gives labels away?", "Add it anyway", FOR_GOOD
    require_confirmation(
        request,
        question,
        *[CHANGED] * found.agreed,
        *found.preview,
        afterwards,
        button=button,
        back=reverse(_purpose(found).page, args=[found.dataset.slug]),
        state=found.earlier_versions,
    )


def _rejected(request: SignedInRequest, found: Import) -> HttpResponse:
    if found.challenge or not found.files:
        raise Refused(" ".join(found.messages), status=HTTPStatus.CONFLICT)
    form = _form(_purpose(found), found.dataset, found.fields, None, found.files)
    form.is_valid()
    for message in found.messages:
        form.add_error(None, code_spans(message))
    return _form_page(
        request, _purpose(found), found.dataset, form, pending=found.id, **_columns(found, form)
    )


def _columns(found: Import | None, form: FilesForm) -> dict[str, object]:
    """The table's first rows, and what each column is said to be."""
    if not (found and found.question):
        return {}
    question, headings = Question.from_json(found.question), form.cleaned_data.get("headings") or {}
    return {"question": question, "columns": [(key, role_of(key, headings)) for key in question.columns]}
