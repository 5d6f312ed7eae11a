"""Deleting an account, with its submissions."""

from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import redirect, render

from benchmark.accounts.models import SignedInRequest
from benchmark.errors.refusals import Refused
from evaluation.submissions.erasing import erase_account


@login_required
def delete_account(request: SignedInRequest) -> HttpResponse:
    if request.method != "POST":
        alone = [dataset for dataset in request.user.organises.all() if dataset.organisers.count() == 1]
        return render(request, "evaluation/delete_account.html", {"alone": alone})
    if not request.user.check_password(request.POST.get("password", "")):
        raise Refused("That is not your password. Nothing was deleted.")
    erase_account(request.user)
    logout(request)
    messages.success(request, "Your account and your files are deleted.")
    return redirect("home")
