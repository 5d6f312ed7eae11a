"""A user's own submissions, and the deletion of their account."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.decorators import login_required
from django.core.files.storage import default_storage
from django.core.paginator import Paginator
from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from benchmark.accounts.models import SignedInRequest
from benchmark.refusals import Refused
from evaluation.disclosure import primary_figures
from evaluation.erasing import erase_account
from evaluation.models import Submission
from evaluation.standings import change_own


class ChangeForm(forms.ModelForm[Submission]):
    class Meta:
        model = Submission
        fields = ["name", "paper_url", "code_url", "private"]


def _own(request: SignedInRequest, id: UUID) -> Submission:
    return get_object_or_404(Submission.objects.history_of(request.user), id=id)


@login_required
def history(request: SignedInRequest) -> HttpResponse:
    page = Paginator(Submission.objects.history_of(request.user), 50).get_page(request.GET.get("page"))
    return render(request, "evaluation/mine.html", {"page": page, "rows": primary_figures(list(page))})


@login_required
def edit(request: SignedInRequest, id: UUID) -> HttpResponse:
    form = ChangeForm(request.POST or None, instance=_own(request, id))
    if form.is_valid():
        change_own(form.instance, **form.cleaned_data)
        messages.success(request, "Saved.")
        return redirect(form.instance)
    return render(request, "evaluation/edit.html", {"form": form, "submission": form.instance})


@login_required
@require_POST
def withdraw(request: SignedInRequest, id: UUID) -> HttpResponse:
    change_own(_own(request, id), withdrawn=True)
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
        raise Refused("This file was deleted with its uploader's account.", status=410)
    return FileResponse(
        default_storage.open(submission.file),
        as_attachment=True,
        filename=submission.file_name,
        content_type="application/octet-stream",
    )


@login_required
def delete_account(request: SignedInRequest) -> HttpResponse:
    if request.method != "POST":
        return render(request, "evaluation/delete_account.html")
    if not request.user.check_password(request.POST.get("password", "")):
        raise Refused("That is not your password. Nothing was deleted.")
    erase_account(request.user)
    logout(request)
    messages.success(request, "Your account and your files are deleted.")
    return redirect("home")
