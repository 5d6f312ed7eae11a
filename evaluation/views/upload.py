"""The upload page: the form, the team's quota, and how to do the same from a program."""

from typing import Any, cast

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone

from benchmark.accounts.models import User
from benchmark.accounts.teams import entrant_of, why_not_entered
from benchmark.errors.refusals import takes_file
from benchmark.forms import refusals_on, status_of
from benchmark.models import Protocol
from benchmark.views import find_protocol
from evaluation.forms import UploadForm
from evaluation.results.entries import forfeits
from evaluation.submissions.rules import closing_time, slots, why_held_back, why_shut
from evaluation.submissions.submitting import submit, upload_limit
from evaluation.views.sending import earlier_upload, name_limit, send
from facebench.scoring.registry import task_of
from facebench.tables.limits import megabytes


def instructions(request: HttpRequest, protocol: Protocol) -> dict[str, Any]:
    """The context of `evaluation/instructions.html`."""
    return {
        "server": request.build_absolute_uri("/").rstrip("/"),
        "upload_address": reverse("api-upload", args=protocol.slugs),
        "upload_limit": megabytes(upload_limit(protocol)),
        "has_polarity": task_of(protocol.truth.brief).file_format.has_polarity,
    }


def _file_limit(request: HttpRequest, **slugs: str) -> int:
    return upload_limit(find_protocol(request.user, **slugs))


@takes_file(_file_limit)
def upload(request: HttpRequest, **slugs: str) -> HttpResponse:
    protocol = find_protocol(request.user, **slugs)
    if not protocol.truth.takes_scores:
        return redirect("upload-embeddings", protocol.dataset.slug)
    posted = (request.POST, request.FILES) if request.method == "POST" else ()
    form = UploadForm(*posted, protocol=protocol, like=earlier_upload(request, protocol.dataset))
    name_limit(form, upload_limit(protocol))
    if form.is_valid():
        with refusals_on(form):
            return redirect(
                send(request, form, lambda draft, file: submit(draft, file, cast(User, request.user)))
            )
    entrant = entrant_of(protocol.dataset, request.user)
    team, now = entrant.team if entrant else None, timezone.now()
    shut, left = why_shut(protocol, team, now), slots(protocol, team, now) if protocol.sealed else None
    context: dict[str, Any] = {
        "protocol": protocol,
        "form": form,
        "team": team,
        "obstacle": why_not_entered(protocol.dataset, entrant),
        "shut": shut,
        "held_back": why_held_back(protocol, request.user),
        "forfeits": team and forfeits(protocol, team),
        "closes_at": closing_time(protocol, team),
        "slots": left,
        "may_submit": not shut and (not left or left.today or left.extra),
    }
    context |= instructions(request, protocol)
    return render(request, "evaluation/upload.html", context, status=status_of(form))
