"""The organiser's pages for phases and for the protocols in them."""

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from benchmark.accounts.models import SignedInRequest
from benchmark.errors.refusals import Refused
from benchmark.models import Dataset, Phase, Visibility
from benchmark.requests.confirmation import require_confirmation
from evaluation.organiser import actions, phases, reveals
from evaluation.organiser.access import organiser_view
from evaluation.organiser.forms import MetricForm, PhaseForm, ProtocolForm
from evaluation.organiser.views.datasets import form_page, overview_of
from evaluation.truths.overlaps import findings

TIMES = "An upload that starts before the close counts. Moving the close is announced to the entrants."


def _saved(request: SignedInRequest, dataset: Dataset) -> HttpResponse:
    messages.success(request, "Saved.")
    return redirect("organise", dataset.slug)


@organiser_view
def edit(request: SignedInRequest, dataset: Dataset, phase: str | None = None) -> HttpResponse:
    found = get_object_or_404(dataset.phases, slug=phase) if phase else Phase(dataset=dataset)
    title, intro = (
        f"The phase {found.name}" if phase else "Add a phase",
        phases.REVEALED.format(phase=found) if found.revealed_at else TIMES,
    )
    form = PhaseForm(request.POST or None, instance=found)
    if form.is_valid():
        try:
            phases.save_phase(found, form.changes, request.user)
            return _saved(request, dataset)
        except ValidationError as mistake:
            form.add_error(
                None, mistake if mistake.error_dict.keys() <= form.fields.keys() else mistake.messages
            )
    return form_page(request, dataset, form, title, intro)


@organiser_view
@require_POST
def delete(request: SignedInRequest, dataset: Dataset, phase: str) -> HttpResponse:
    found = get_object_or_404(dataset.phases, slug=phase)
    lost = "Its times and quotas go, with any later close that was granted in it."
    require_confirmation(
        request, f"Delete the phase {found.name}?", lost, button="Delete", back=overview_of(dataset)
    )
    phases.delete_phase(found, request.user)
    return redirect("organise", dataset.slug)


def _confirm_leaks(request: SignedInRequest, dataset: Dataset, leaks: list[str]) -> None:
    """A draft is asked when it is published."""
    if leaks and dataset.visibility != Visibility.DRAFT:
        question, tied = "Move it, though that gives labels away?", "Both phases are then revealed together."
        require_confirmation(request, question, *leaks, tied, button="Move it", back=overview_of(dataset))


@organiser_view
def edit_protocol(request: SignedInRequest, dataset: Dataset, protocol: str) -> HttpResponse:
    found = get_object_or_404(dataset.protocols, slug=protocol)
    context = {
        "dataset": dataset,
        "title": found.title,
        "protocol": found,
        "metric": MetricForm(protocol=found),
        "why_kept": actions.why_kept(found),
    }
    form = ProtocolForm(request.POST or None, instance=found)
    if form.is_valid():
        try:
            with transaction.atomic():
                known = findings(dataset)
                phases.change_protocol(found, form.changes, request.user)
                _confirm_leaks(request, dataset, [line for line in findings(dataset) if line not in known])
            return _saved(request, dataset)
        except ValidationError as mistake:
            form.add_error(None, mistake)
    return render(
        request, "organiser/protocol.html", context | {"form": form}, status=400 if form.errors else 200
    )


@organiser_view
@require_POST
def delete_protocol(request: SignedInRequest, dataset: Dataset, protocol: str) -> HttpResponse:
    found = get_object_or_404(dataset.protocols, slug=protocol)
    if reason := actions.why_kept(found):
        raise Refused(reason)
    lost = "Its truth, baselines and papers' results are deleted for good. Lists that are handed out stay so."
    require_confirmation(request, f"Delete {found}?", lost, button="Delete", back=overview_of(dataset))
    actions.delete_protocol(found, request.user)
    return redirect("organise", dataset.slug)


@organiser_view
@require_POST
def reveal(request: SignedInRequest, dataset: Dataset, phase: str) -> HttpResponse:
    found = get_object_or_404(dataset.phases, slug=phase)
    protocols = reveals.to_reveal(found)
    if reason := reveals.why_no_reveal(found, protocols):
        raise Refused(reason)
    slugs = ", ".join(protocol.slug for protocol in protocols)
    consequences = [f"Everyone sees the final board of {slugs}, and no more uploads are taken, for good."]
    if unlucky := reveals.teams_failed_last(protocols):
        consequences.append(
            f"The server failed on the last upload of: {', '.join(unlucky)}. To let them send it again, "
            "cancel, and grant them a later close under Entrants."
        )
    require_confirmation(
        request, "Reveal the final board?", *consequences, button="Reveal", back=overview_of(dataset)
    )
    reveals.reveal(found, request.user)
    messages.success(request, "The private board is revealed.")
    return redirect("organise", dataset.slug)


@organiser_view
@require_POST
def turn_open(request: SignedInRequest, dataset: Dataset, protocol: str) -> HttpResponse:
    found = get_object_or_404(dataset.protocols, slug=protocol)
    reveals.require_revealed(found)
    require_confirmation(
        request,
        f"Turn {protocol} open?",
        "Curves and single trials will give the labels away, for good. The final board stays as it is.",
        "It then takes uploads again, with no quota and no close, for a board on all its trials.",
        button="Turn it open",
        back=overview_of(dataset),
    )
    reveals.turn_open(found, request.user)
    return redirect("organise", dataset.slug)
