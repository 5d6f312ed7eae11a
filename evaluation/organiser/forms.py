from dataclasses import replace
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from benchmark.models import Dataset, Phase, Protocol
from benchmark.validators import plain_text
from evaluation.organiser.times import Zoned, time_input
from evaluation.truths.importing import Choices
from facebench.datasets.registry import KINDS, TABLE_TASKS


class FilesInput(forms.FileInput):
    allow_multiple_selected = True


class FilesField(forms.FileField):
    widget = FilesInput

    def clean(self, data: Any, initial: Any = None) -> list["UploadedFile[bytes]"]:
        return [forms.FileField.clean(self, file, initial) for file in data or [None]]


class HeadingsField(forms.CharField):
    def clean(self, value: Any) -> dict[str, str] | None:
        lines = [line.partition("=") for line in super().clean(value).splitlines() if line.strip()]
        if not all(column.strip() for _, _, column in lines):
            raise forms.ValidationError("Write each line as NAME=COLUMN, such as label=Age.")
        return {name.strip(): column.strip() for name, _, column in lines} or None


class CorrectionForm(forms.Form):
    lists = FilesField(label="Files", help_text="The lists, or a zip of them. No images.")
    primary = forms.CharField(
        max_length=100,
        label="Metric to rank by",
        required=False,
        help_text="A key such as auc, or mean_minus_deviation_by_race for a column slice_race. "
        "Leave it empty to keep the present or usual one.",
    )

    headings = HeadingsField(
        label="A table's columns",
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text="Only where its own headings do not say. One on each line, such as label=Age or subject=3.",
    )

    folds = forms.IntegerField(
        label="A pair-list's folds",
        required=False,
        min_value=1,
        help_text="Only where the list names none. Leave it empty for 10, or as before. 1 leaves it whole.",
    )
    stratified = forms.NullBooleanField(
        label="How to cut them",
        required=False,
        widget=forms.Select(
            choices=[("", "As before, or consecutive"), (False, "Consecutive"), (True, "Stratified")]
        ),
        help_text="Stratified cuts the genuine and the impostor pairs apart, for a list sorted by label.",
    )

    def choices(self) -> Choices:
        given = self.cleaned_data
        return Choices(
            primary=given["primary"] or None,
            headings=given["headings"],
            folds=given["folds"],
            stratified=given["stratified"],
        )


class NewDatasetForm(CorrectionForm, forms.ModelForm[Dataset]):
    kind = forms.ChoiceField(choices=[(kind, kind) for kind in KINDS])
    task = forms.ChoiceField(
        choices=[("", "As the kind says"), *((task, task) for task in TABLE_TASKS)],
        required=False,
        help_text="A table needs one.",
    )
    low = forms.FloatField(
        label="Lowest rating", required=False, help_text="A sealed regression needs its scale."
    )
    high = forms.FloatField(label="Highest rating", required=False)
    labels = forms.ChoiceField(
        choices=[("", "As the kind says: a table is sealed"), ("sealed", "Sealed"), ("open", "Open")],
        required=False,
    )
    keep_ids = forms.BooleanField(required=False, help_text="For images that are already handed out.")
    embeddings_only = forms.BooleanField(
        required=False, help_text="Seals pairs or searches, and issues nothing but the images' names."
    )
    field_order = [
        "title",
        "slug",
        "kind",
        "lists",
        "task",
        "low",
        "high",
        "labels",
        "keep_ids",
        "embeddings_only",
        "primary",
        "headings",
        "folds",
        "stratified",
    ]

    class Meta:
        model = Dataset
        fields = ["title", "slug", "kind"]
        help_texts = {"slug": "Its name in addresses, such as my-challenge."}

    def clean(self) -> None:
        super().clean()
        if (self.cleaned_data.get("low") is None) != (self.cleaned_data.get("high") is None):
            self.add_error("high", "Give both ends of the scale, or neither.")

    def choices(self) -> Choices:
        given = self.cleaned_data
        return replace(
            super().choices(),
            task=given["task"] or None,
            scale=None if given["low"] is None else (given["low"], given["high"]),
            sealed={"sealed": True, "open": False}.get(given["labels"]),
            keep_ids=given["keep_ids"],
            embeddings_only=given["embeddings_only"],
        )


class RulesForm(Zoned):
    """A protocol's text, with the times and quotas of its phase."""

    title = forms.CharField(max_length=120, validators=[plain_text])
    description = forms.CharField(widget=forms.Textarea, required=False)
    alone = forms.BooleanField(label="Change times and quotas for this protocol only", required=False)
    field_order = ["title", "description", "opens_at", "closes_at", "zone"]

    class Meta:
        model = Phase
        fields = ["opens_at", "closes_at", "daily_limit", "total_limit"]
        widgets = {"opens_at": time_input(), "closes_at": time_input()}

    def __init__(self, data: Any, *, protocol: Protocol) -> None:
        text = {"title": protocol.title, "description": protocol.description}
        super().__init__(data, instance=protocol.phase, initial=text)
        if not protocol.sealed:
            del self.fields["daily_limit"], self.fields["total_limit"]
        if others := protocol.phase.protocols.exclude(id=protocol.id).values_list("slug", flat=True):
            self.fields["alone"].help_text = f"Otherwise they also change for {', '.join(others)}."
        else:
            del self.fields["alone"]

    @property
    def text_changes(self) -> dict[str, str]:
        return {
            name: self.cleaned_data[name] for name in ("title", "description") if name in self.changed_data
        }

    def clean(self) -> None:
        opens_at, closes_at = self.cleaned_data.get("opens_at"), self.cleaned_data.get("closes_at")
        if opens_at and closes_at and closes_at <= opens_at:
            self.add_error("closes_at", "The close must come after the opening.")
