"""A user's notices, and their answer to an invitation to organise."""

from http import HTTPStatus

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from benchmark.accounts.models import SignedInRequest, User
from benchmark.errors.refusals import Refused
from benchmark.forms import cleaned
from evaluation.organiser.people.organisers import reply


class DismissalForm(forms.Form):
    # The newest that the page showed, so that a later one stays unread.
    newest = forms.IntegerField(min_value=0, max_value=1 << 62)
    next = forms.CharField(required=False)


@login_required
@never_cache
def notices(request: SignedInRequest) -> HttpResponse:
    found = request.user.notices.select_related("dataset", "announcement")
    return render(
        request, "evaluation/notices.html", {"page": Paginator(found, 50).get_page(request.GET.get("page"))}
    )


@login_required
@require_POST
def mark_read(request: SignedInRequest) -> HttpResponse:
    given = cleaned(DismissalForm(request.POST))
    request.user.notices.unread().filter(id__lte=given["newest"]).update(read=True)
    is_here = given["next"].startswith("/") and url_has_allowed_host_and_scheme(given["next"], None)
    return redirect(given["next"] if is_here else "notices")


@login_required
@require_POST
def choose_mail(request: SignedInRequest) -> HttpResponse:
    User.objects.filter(id=request.user.id).update(wants_mail="on" in request.POST)
    return redirect("notices")


@login_required
@require_POST
def reply_to_invitation(request: SignedInRequest, invitation: int) -> HttpResponse:
    found, accept = request.user.organiser_invitations.filter(id=invitation).first(), "accept" in request.POST
    if not found:
        raise Refused("This invitation was answered or withdrawn.", status=HTTPStatus.CONFLICT)
    reply(found, accept=accept)
    messages.success(request, f"You now organise {found.dataset}." if accept else "You have declined.")
    return redirect("organise", found.dataset.slug) if accept else redirect("notices")
