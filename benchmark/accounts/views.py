"""The account's page, with its tokens and invitations."""

from http import HTTPStatus

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from benchmark.accounts.forms import NameForm
from benchmark.accounts.invitations import reply
from benchmark.accounts.models import SignedInRequest, Token
from benchmark.accounts.tokens import issue_token
from benchmark.errors.refusals import Refused
from benchmark.forms import cleaned
from benchmark.models import Dataset
from benchmark.requests.confirmation import require_confirmation


@login_required
@never_cache
def account(request: SignedInRequest) -> HttpResponse:
    token = (
        issue_token(request.user, cleaned(NameForm(request.POST))["name"])
        if request.method == "POST"
        else None
    )
    context = {"new_token": token, "tokens": Token.objects.filter(user=request.user).order_by("created")}
    return render(request, "accounts/account.html", context)


@login_required
@require_POST
def revoke_token(request: SignedInRequest) -> HttpResponse:
    token = get_object_or_404(Token, user=request.user, token_key=cleaned(NameForm(request.POST))["name"])
    require_confirmation(
        request,
        f"Revoke the token {token.name}?",
        "Programs that use it are refused from then on. You can make a new one.",
        button="Revoke",
        back=reverse("account"),
    )
    token.delete()
    messages.success(request, f"Revoked {token.name}.")
    return redirect("account")


@login_required
@require_POST
def reply_to_invitation(request: SignedInRequest, invitation: int) -> HttpResponse:
    found, accept = request.user.invitations.filter(id=invitation).first(), "accept" in request.POST
    if found and not accept:
        require_confirmation(
            request,
            f"Decline the invitation to {found.dataset}?",
            "Only its organisers can invite you again.",
            button="Decline",
            back=reverse("account"),
        )
    if not (found and reply(found, accept=accept)):
        raise Refused("This invitation was answered or withdrawn.", status=HTTPStatus.CONFLICT)
    if not accept:
        return redirect("account")
    if Dataset.objects.visible_to(request.user).filter(id=found.dataset_id).exists():
        return redirect("team", found.dataset.slug)
    messages.success(request, f"You are entered. {found.dataset} will be listed here once it is published.")
    return redirect("home")


def no_mail(request: HttpRequest) -> HttpResponse:
    raise Refused(
        "This server sends no mail. If you have lost your password, ask the organiser for a new one."
    )
