"""The pages on which organisers make, edit and delete suites."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from benchmark.accounts.models import SignedInRequest
from benchmark.errors.refusals import Refused
from benchmark.models import Suite
from benchmark.requests.confirmation import require_confirmation
from evaluation.suites.defining import delete_suite, described, save_suite
from leaderboard.suites.field_rows import SETTINGS
from leaderboard.suites.forms import DETAILS, SuiteForm


def _require_organiser(request: SignedInRequest) -> None:
    if not (request.user.is_organiser or request.user.organises.exists()):
        raise Refused("Only organisers make suites. The server's operator can make you one.")


def _editable(request: SignedInRequest, slug: str) -> Suite:
    """Inside a transaction. A request that may change the suite locks it."""
    suites = Suite.objects.editable_by(request.user)
    found = get_object_or_404(suites.select_for_update() if request.method == "POST" else suites, slug=slug)
    _require_organiser(request)
    return found


def _edit(request: SignedInRequest, suite: Suite, done: str) -> HttpResponse:
    title = f"Edit {suite.title}" if suite.pk else "Make a suite"
    form = SuiteForm(request.POST or None, instance=suite, user=request.user)
    if form.is_valid():
        save_suite(suite, form.chosen, request.user, form.asked)
        messages.success(request, done)
        return redirect("organise-suite", suite.slug)
    is_shown = suite.pk and Suite.objects.visible_to(request.user).filter(id=suite.id).exists()
    context = {
        "title": title,
        "form": form,
        "suite": suite,
        "is_shown": is_shown,
        "details": DETAILS.values(),
        "field_settings": SETTINGS.values(),
    }
    return render(request, "leaderboard/suites/form.html", context)


@login_required
@never_cache
def index(request: SignedInRequest) -> HttpResponse:
    _require_organiser(request)
    suites = Suite.objects.editable_by(request.user)
    return render(request, "leaderboard/suites/index.html", {"title": "Suites", "suites": suites})


@login_required
@never_cache
def create(request: SignedInRequest) -> HttpResponse:
    _require_organiser(request)
    done = "The suite is made. Below, each column can take a heading, another metric and a weight."
    return _edit(request, Suite(owner=request.user), done)


@login_required
@never_cache
@transaction.atomic
def edit(request: SignedInRequest, suite: str) -> HttpResponse:
    return _edit(request, _editable(request, suite), "Saved.")


@login_required
@require_POST
@transaction.atomic
def delete(request: SignedInRequest, suite: str) -> HttpResponse:
    found = _editable(request, suite)
    require_confirmation(
        request,
        f"Delete the suite {found.title}?",
        "Its board goes, and links to it stop working. Its protocols and all their results stay.",
        button="Delete the suite",
        back=reverse("organise-suite", args=[suite]),
        state=described(found),
    )
    delete_suite(found, request.user)
    messages.success(request, f"Deleted the suite {found.title}.")
    return redirect("organise-suites")
