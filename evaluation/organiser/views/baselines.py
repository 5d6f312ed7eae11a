"""The pages on which an organiser sends a baseline. They use the entrants' forms."""

from collections.abc import Callable

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone

from benchmark.accounts.models import SignedInRequest
from benchmark.forms import refusals_on, status_of
from benchmark.models import Dataset
from evaluation.forms import EmbeddingsForm, UploadForm
from evaluation.models import Submission
from evaluation.organiser.access import organiser_view, takes_organisers_file
from evaluation.submissions.submitting import offered_to_baselines, submit, submit_embeddings

INTRO = (
    "A baseline stands on the boards, marked, outside the ranks and the quota. It can be sent at any time, "
    "and shows no more than an entry does. Sending one again under the same name replaces it."
)


def _page(
    request: SignedInRequest,
    dataset: Dataset,
    form: UploadForm | EmbeddingsForm,
    title: str,
    send: Callable[[Submission], str],
) -> HttpResponse:
    """`send` takes the draft, and gives the address of its outcome."""
    form.fields["private"].help_text = "Keep it off the boards. Its organisers still see it."
    if form.is_valid():
        form.instance.created_at = timezone.now()
        with refusals_on(form):
            return redirect(send(form.instance))
    context = {
        "dataset": dataset,
        "form": form,
        "title": title,
        "intro": INTRO,
        "button": "Send the baseline",
    }
    return render(request, "organiser/form.html", context, status=status_of(form))


@takes_organisers_file
@organiser_view
def scores(request: SignedInRequest, dataset: Dataset, protocol: str) -> HttpResponse:
    found = get_object_or_404(dataset.protocols, slug=protocol)
    if not found.truth.takes_scores:
        return redirect("organise-baseline-embeddings", dataset.slug)
    form = UploadForm(request.POST or None, request.FILES or None, protocol=found, baseline=True)

    def send(draft: Submission) -> str:
        return submit(draft, form.cleaned_data["file"], request.user).get_absolute_url()

    return _page(request, dataset, form, f"Send a baseline to {found.title}", send)


@takes_organisers_file
@organiser_view
def embeddings(request: SignedInRequest, dataset: Dataset) -> HttpResponse:
    if not (protocols := offered_to_baselines(dataset)):
        raise Http404
    slugs = [each.slug for each in protocols]
    form = EmbeddingsForm(
        request.POST or None, request.FILES or None, protocols=protocols, ticked=slugs, baseline=True
    )

    def send(draft: Submission) -> str:
        given = form.cleaned_data
        return submit_embeddings(draft, dataset, given["protocols"], given["file"], request.user)[
            0
        ].upload_url

    return _page(request, dataset, form, "Send a baseline's embeddings", send)
