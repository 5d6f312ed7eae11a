"""A user's own submissions."""

from uuid import UUID

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.files.storage import default_storage
from django.core.paginator import Paginator
from django.db.models import Exists, OuterRef
from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from benchmark.accounts.models import SignedInRequest
from benchmark.errors.refusals import Refused
from benchmark.forms import refusals_on, status_of
from benchmark.requests.confirmation import require_confirmation
from evaluation.forms import ChangeForm
from evaluation.models import Submission
from evaluation.results.disclosure import primary_values
from evaluation.results.entries import FINAL_ENTRIES
from evaluation.results.standings import change_own
from evaluation.submissions import choosing
from evaluation.submissions.picks import picks_for
from evaluation.submissions.rules import sent_at


def _own(request: SignedInRequest, id: UUID) -> Submission:
    return get_object_or_404(Submission.objects.history_of(request.user), id=id)


@login_required
def history(request: SignedInRequest) -> HttpResponse:
    # An upload's own page lists the protocols that it left out.
    entered = Submission.objects.filter(upload=OuterRef("upload"), left_out=False)
    shown = Submission.objects.history_of(request.user).exclude(Exists(entered), left_out=True)
    page = Paginator(shown.select_related("user"), 50).get_page(request.GET.get("page"))
    contests = picks_for(list(page))
    rows = []
    for submission, disclosure, value in primary_values(list(page)):
        picks = contests.get((submission.protocol, submission.team))
        rows.append((submission, disclosure, value, picks and picks.can_change(submission)))
    context = {
        "page": page,
        "rows": rows,
        "contests": contests.values(),
        "final_entries": FINAL_ENTRIES,
        "banned": dict.fromkeys(each.team for each in page if each.team.ban_reason),
    }
    return render(request, "evaluation/mine.html", context)


@login_required
def edit(request: SignedInRequest, id: UUID) -> HttpResponse:
    form = ChangeForm(request.POST or None, instance=_own(request, id))
    if form.is_valid():
        with refusals_on(form):
            change_own(form.instance, **form.changes)
            messages.success(request, "Saved.")
            return redirect(form.instance)
    context = {"form": form, "submission": form.instance}
    return render(request, "evaluation/edit.html", context, status=status_of(form))


@login_required
@require_POST
def choose(request: SignedInRequest, id: UUID) -> HttpResponse:
    asked = get_object_or_404(Submission.objects.visible_to(request.user).owned_by(request.user), id=id)
    choice = request.POST.get("choice", "")
    chosen = choosing.choose(asked, choice, request.user, now=sent_at(request))
    return redirect("upload-results", chosen.upload) if chosen.upload else redirect(chosen)


@login_required
@require_POST
def withdraw(request: SignedInRequest, id: UUID) -> HttpResponse:
    submission = _own(request, id)
    require_confirmation(
        request,
        f"Withdraw {submission.name}?",
        "It leaves the board for good, and no quota is refunded.",
        *(["It is one of your team's final entries, and stops being one."] if submission.final else []),
        button="Withdraw",
        back=reverse("edit-submission", args=[id]),
    )
    change_own(submission, withdrawn=True)
    messages.success(request, "Withdrawn.")
    return redirect("mine")


@login_required
@require_POST
def pick(request: SignedInRequest, id: UUID) -> HttpResponse:
    change_own(_own(request, id), final="final" in request.POST)
    return redirect("mine")


@login_required
def download(request: SignedInRequest, id: UUID) -> FileResponse:
    submission = _own(request, id)
    if not submission.file:
        if submission.user_id:
            raise Refused("This file is gone: a rejected or checked file is kept only briefly.", status=410)
        raise Refused("This file was deleted with its uploader's account.", status=410)
    return FileResponse(
        default_storage.open(submission.file),
        as_attachment=True,
        filename=submission.file_name,
        content_type="application/octet-stream",
    )
