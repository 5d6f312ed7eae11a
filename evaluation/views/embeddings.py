"""The page that takes embeddings for a dataset, and the page of all that one upload gave."""

from collections import defaultdict
from datetime import datetime
from typing import NamedTuple, cast
from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone

from benchmark.accounts.models import SignedInRequest, User
from benchmark.accounts.teams import entrant_of, why_not_entered
from benchmark.errors.refusals import takes_file
from benchmark.forms import refusals_on, status_of
from benchmark.models import Protocol
from benchmark.views import find_dataset
from evaluation.embeddings.images import embeddings_limit, opened_protocols
from evaluation.forms import EmbeddingsForm
from evaluation.models import Submission
from evaluation.results.disclosure import primary_values
from evaluation.results.entries import forfeits
from evaluation.submissions.rules import Slots, closing_time, slots, why_shut
from evaluation.submissions.submitting import submit_embeddings
from evaluation.views.sending import earlier_upload, name_limit, send
from facebench.tables.limits import megabytes
from facebench.tables.problems import Problem, Question


class Standing(NamedTuple):
    """A team's place on one protocol."""

    protocol: Protocol
    shut: str | None
    closes_at: datetime | None
    slots: Slots | None
    forfeits: bool

    @property
    def takes_more(self) -> bool:
        return not self.shut and (not self.slots or bool(self.slots.today or self.slots.extra))


def _file_limit(request: HttpRequest, dataset: str) -> int:
    return embeddings_limit(opened_protocols(find_dataset(request.user, dataset), timezone.now()))


@takes_file(_file_limit)
def upload(request: HttpRequest, dataset: str) -> HttpResponse:
    found, now = find_dataset(request.user, dataset), timezone.now()
    opened = opened_protocols(found, now)
    protocols = [
        each for each in found.protocols.select_related("phase", "truth") if each.truth.takes_embeddings
    ]
    if not protocols:
        raise Http404
    entrant = entrant_of(found, request.user)
    team = entrant.team if entrant else None
    standings = [
        Standing(
            each,
            why_shut(each, team, now),
            closing_time(each, team),
            slots(each, team, now) if each.sealed else None,
            bool(team and forfeits(each, team)),
        )
        for each in protocols
    ]
    like = earlier_upload(request, found)
    running = [each.protocol.slug for each in standings if each.protocol in opened and each.takes_more]
    asked = {each.protocol.slug for each in like if each.metric}
    ticked = [slug for slug in running if slug in asked] or running or [each.slug for each in opened]
    posted = (request.POST, request.FILES) if request.method == "POST" else ()
    form = EmbeddingsForm(*posted, protocols=opened, ticked=ticked, like=like)
    name_limit(form, embeddings_limit(opened))
    if form.is_valid():
        user, slugs = cast(User, request.user), form.cleaned_data["protocols"]
        with refusals_on(form):
            taken = send(
                request, form, lambda draft, file: submit_embeddings(draft, found, slugs, file, user)
            )
            return redirect(taken[0].upload_url)
    context = {
        "dataset": found,
        "form": form,
        "team": team,
        "obstacle": why_not_entered(found, entrant),
        "opened": opened,
        "may_submit": running,
        "standings": [each for each in standings if each.shut or each.slots or each.closes_at],
        "server": request.build_absolute_uri("/").rstrip("/"),
        "embeddings_limit": megabytes(embeddings_limit(opened)),
    }
    return render(request, "evaluation/embeddings.html", context, status=status_of(form))


@login_required
def results(request: SignedInRequest, id: UUID) -> HttpResponse:
    """For the upload's team and the organisers. Others see each submission on its own board."""
    visible = Submission.objects.visible_to(request.user)
    first = get_object_or_404(visible, id=id, upload=id)
    own = first.is_owned_by(request.user)
    if not (own or first.protocol.dataset.is_organised_by(request.user)):
        raise Http404
    submissions = list(visible.filter(upload=id).order_by("protocol"))
    entered = [each for each in submissions if not each.left_out]
    # One fault of the file rejects it everywhere, and is told once.
    faults = defaultdict(list)
    for each in entered or submissions:
        if each.problems:
            faults[tuple(Problem(**problem) for problem in each.problems)].append(each.protocol)
    asked = next((each for each in entered if each.question), None)
    context = {
        "first": first,
        "dataset": first.protocol.dataset,
        "own": own,
        "waiting": any(each.waiting for each in submissions),
        "rows": [
            (each, disclosure, shown, shown and disclosure.rank_of(each))
            for each, disclosure, shown in primary_values([each for each in entered if not each.problems])
        ],
        "faults": faults.items(),
        "left_out": [each for each in submissions if each.left_out] if entered else [],
        "asked": asked,
        "question": asked and Question.from_json(asked.question or {}),
    }
    return render(request, "evaluation/upload_results.html", context)
