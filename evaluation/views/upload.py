"""The upload page: the form, the team's quota, and how to do the same from a program."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone

from benchmark.accounts.teams import entrant_of, why_not_entered
from benchmark.errors.refusals import takes_file
from benchmark.forms import refusals_on, status_of
from benchmark.models import Protocol
from benchmark.views import find_protocol
from evaluation.forms import UploadForm
from evaluation.results.entries import forfeits
from evaluation.submissions.rules import closing_time, sent_at, slots, why_shut
from evaluation.submissions.submitting import submit, upload_limit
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
    form = UploadForm(protocol=protocol)
    if request.method == "POST":
        assert request.user.is_authenticated
        form = UploadForm(request.POST, request.FILES, protocol=protocol)
        if form.is_valid():
            form.instance.name = form.instance.name or "Format check"
            form.instance.created_at = sent_at(request)
            with refusals_on(form):
                return redirect(submit(form.instance, form.cleaned_data["file"], request.user))
    entrant = entrant_of(protocol.dataset, request.user)
    team, now = entrant.team if entrant else None, timezone.now()
    context: dict[str, Any] = {
        "protocol": protocol,
        "form": form,
        "team": team,
        "obstacle": why_not_entered(protocol.dataset, entrant),
        "shut": why_shut(protocol, team, now),
        "forfeits": team and forfeits(protocol, team),
        "closes_at": closing_time(protocol, team),
        "slots": slots(protocol, team, now) if protocol.sealed else None,
    }
    context |= instructions(request, protocol)
    return render(request, "evaluation/upload.html", context, status=status_of(form))
