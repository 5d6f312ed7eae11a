"""The account's page, with its tokens."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from benchmark.accounts.forms import NameForm
from benchmark.accounts.models import SignedInRequest, Token
from benchmark.accounts.tokens import issue_token
from benchmark.errors.refusals import Refused
from benchmark.forms import cleaned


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
    token.delete()
    messages.success(request, f"Revoked {token.name}.")
    return redirect("account")


def no_mail(request: HttpRequest) -> HttpResponse:
    raise Refused(
        "This server sends no mail. If you have lost your password, ask the organiser for a new one."
    )
