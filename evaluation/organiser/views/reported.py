"""The organiser's pages for the results that papers report."""

from functools import partial
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from benchmark.accounts.models import SignedInRequest
from benchmark.forms import EditForm, refusals_on
from benchmark.models import Dataset, ReportedResult
from benchmark.requests.confirmation import require_confirmation
from evaluation.organiser.access import organiser_view
from evaluation.organiser.reported import (
    TEXTS,
    has_roc,
    remove_reported,
    roc_in,
    save_reported,
    span_of,
    why_impossible,
)
from evaluation.organiser.views.datasets import form_page, overview_of
from facebench.scoring.metric import Metric
from facebench.scoring.result import Series
from facebench.tables.problems import Rejected


def _possible(metric: Metric, value: float) -> None:
    if cause := why_impossible(metric, value):
        raise forms.ValidationError(cause)


class ReportedForm(EditForm[ReportedResult]):
    curve = forms.FileField(
        label="ROC file", required=False, help_text="Two columns: true and false accept rate."
    )
    no_curve = forms.BooleanField(label="Remove its ROC", required=False)

    class Meta:
        model = ReportedResult
        fields = TEXTS

    def __init__(self, data: Any, files: Any, *, instance: ReportedResult) -> None:
        super().__init__(data, files, instance=instance)
        truth, held = instance.protocol.truth, instance.metrics
        self.metrics = [
            each for each in truth.task.metrics if each.headline or each.key in (*held, truth.primary)
        ]
        for metric in self.metrics:
            self.fields[metric.key] = forms.FloatField(
                label=metric.title,
                required=False,
                initial=float(held[metric.key]) if metric.key in held else None,
                validators=[partial(_possible, metric)],
                help_text=f"{span_of(metric).capitalize()}.",
            )
        if instance.roc:
            self.fields["curve"].help_text += " A file replaces the ROC that it has."
        else:
            del self.fields["no_curve"]
        if not has_roc(instance.protocol):
            del self.fields["curve"]

    def clean_curve(self) -> Series | None:
        try:
            return roc_in(file) if (file := self.cleaned_data["curve"]) else None
        except Rejected as rejected:
            raise forms.ValidationError(str(rejected)) from None

    def edits(self) -> dict[str, Any]:
        """As `save_reported` takes them."""
        given = self.cleaned_data
        metrics = {each.key: given[each.key] for each in self.metrics if each.key in self.changed_data}
        roc = {"roc": given.get("curve")} if given.get("curve") or given.get("no_curve") else {}
        return {**self.changes, **roc, "metrics": metrics}


def _edit(request: SignedInRequest, dataset: Dataset, row: ReportedResult, title: str) -> HttpResponse:
    form = ReportedForm(request.POST or None, request.FILES or None, instance=row)
    if form.is_valid():
        with refusals_on(form):
            save_reported(row, request.user, **form.edits())
            messages.success(request, "Saved.")
            return redirect("organise", dataset.slug)
    return form_page(request, dataset, form, title, f"It is shown on {row.protocol.title}, and never ranked.")


@organiser_view
def add(request: SignedInRequest, dataset: Dataset, protocol: str) -> HttpResponse:
    row = ReportedResult(protocol=get_object_or_404(dataset.protocols, slug=protocol))
    return _edit(request, dataset, row, "Add a result reported in a paper")


@organiser_view
def edit(request: SignedInRequest, dataset: Dataset, reported: int) -> HttpResponse:
    row = get_object_or_404(ReportedResult, protocol__dataset=dataset, id=reported)
    return _edit(request, dataset, row, "Edit a result reported in a paper")


@organiser_view
@require_POST
def remove(request: SignedInRequest, dataset: Dataset, reported: int) -> HttpResponse:
    row = get_object_or_404(ReportedResult, protocol__dataset=dataset, id=reported)
    consequence = f"Its values and its curve leave {row.protocol}. To have it back, enter it again."
    require_confirmation(request, f"Remove {row}?", consequence, button="Remove", back=overview_of(dataset))
    remove_reported(row, request.user)
    return redirect("organise", dataset.slug)
