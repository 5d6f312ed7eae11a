"""The organiser's pages for the submissions to a protocol."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from benchmark.accounts.models import SignedInRequest
from benchmark.errors.refusals import Refused
from benchmark.forms import EditForm, cleaned, refusals_on
from benchmark.models import Dataset
from evaluation.models import Submission
from evaluation.organiser.access import organiser_view
from evaluation.organiser.people import rulings
from evaluation.organiser.people.forms import ReasonForm
from evaluation.organiser.results import results_of
from evaluation.organiser.views.datasets import form_page
from evaluation.submissions.declared_form import ask_again, declared_in
from evaluation.submissions.declaring import mend


@organiser_view
def results(request: SignedInRequest, dataset: Dataset, protocol: str) -> HttpResponse:
    found = get_object_or_404(dataset.protocols, slug=protocol)
    shown = results_of(found, request.user, request.GET)
    context = {"dataset": dataset, "protocol": found, "results": shown, "page": shown.page}
    return render(request, "organiser/results.html", context)


@organiser_view
@require_POST
def hide(request: SignedInRequest, dataset: Dataset, id: UUID) -> HttpResponse:
    submission = get_object_or_404(Submission, protocol__dataset=dataset, id=id)
    reason = cleaned(ReasonForm(request.POST))["reason"]
    if not reason and "restore" not in request.POST:
        raise Refused("Give the reason. The team will see it.", status=400)
    rulings.hide(submission, request.user, reason)
    return redirect("organise-results", *submission.protocol.slugs)


class DeclaredForm(EditForm[Submission]):
    class Meta:
        model = Submission
        fields = ()


@organiser_view
def declared(request: SignedInRequest, dataset: Dataset, id: UUID) -> HttpResponse:
    submission = get_object_or_404(Submission, protocol__dataset=dataset, check_only=False, id=id)
    form = DeclaredForm(request.POST or None, instance=submission)
    ask_again(form, submission, insist=False)
    if form.is_valid():
        with refusals_on(form):
            mend(submission, declared_in(form, form.changed_data), organiser=request.user)
            messages.success(request, "Saved.")
            return redirect("organise-results", *submission.protocol.slugs)
    intro = f"As sent by {submission.team}. A change is logged" + (
        ", and holds for every protocol of its upload." if submission.upload else "."
    )
    return form_page(request, dataset, form, f"What {submission} declares", intro)
