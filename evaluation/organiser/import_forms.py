"""The forms that take a dataset's files. The REST calls check their fields with the same."""

from dataclasses import asdict, replace
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from benchmark.models import Dataset
from evaluation.truths.choices import Choices, Named
from facebench.datasets.registry import KINDS, TABLE_TASKS
from facebench.tables.table import plain_name

# Each option of `facebench import`, as these forms name it.
OPTIONS = {
    "task": "“Task”",
    "scale": "“Lowest rating” and “Highest rating”",
    "open": "“Labels: Open”",
    "keep-ids": "“Keep my ids and image names”",
    "embeddings-only": "“Embeddings only”",
    "folds": "“Folds”",
    "stratified": "“How to cut the folds: Stratified”",
    "slug": "slug",
    "protocol": "“Protocol to take”",
    "as": "“Protocol”",
    "primary": "`primary`",
}
SLICE = "slice"
ROLES = {
    "": "As its heading says",
    "label": "Label",
    "id": "Id",
    "image": "Image",
    "image_a": "First image",
    "image_b": "Second image",
    "subject": "Subject",
    "subject_a": "First subject",
    "subject_b": "Second subject",
    "split": "Public or private",
    "role": "Train or test",
    "fold": "Fold",
    SLICE: "Slice",
}
# Begins the name of the field that says what a column is. Its heading or number follows.
COLUMN = "column."


class FilesInput(forms.FileInput):
    allow_multiple_selected = True


class FilesField(forms.FileField):
    widget = FilesInput

    def clean(self, data: Any, initial: Any = None) -> list["UploadedFile[bytes]"]:
        return [forms.FileField.clean(self, file, initial) for file in data or [None]]


class HeadingsField(forms.CharField):
    widget = forms.HiddenInput

    def clean(self, value: Any) -> dict[str, str] | None:
        lines = [line.partition("=") for line in super().clean(value).splitlines() if line.strip()]
        if not all(column.strip() for _, _, column in lines):
            raise forms.ValidationError("Write each line as NAME=COLUMN, such as label=Age.")
        return {name.strip(): column.strip() for name, _, column in lines} or None


def role_of(column: str, headings: dict[str, str]) -> str:
    name = next((name for name, key in headings.items() if key == column), "")
    return name if name in ROLES else SLICE


def headings_from(posted: dict[str, str]) -> str:
    """The field `headings`, with what the page's menus and buttons say about the columns."""
    menus = {name.removeprefix(COLUMN): role for name, role in posted.items() if name.startswith(COLUMN)}
    name, _, pressed = posted.get("choice", "").partition("=")
    menus |= {pressed: name} if pressed else {}
    lines = [line for line in posted.get("headings", "").splitlines() if line.partition("=")[2] not in menus]
    for column, role in menus.items():
        if role:
            lines.append(f"{f'slice_{plain_name(column)}' if role == SLICE else role}={column}")
    return "\n".join(lines)


class FilesForm(forms.Form):
    lists = FilesField(label="Files", help_text="The lists, or a zip of them. No images.")
    headings = HeadingsField(required=False)
    # The pages choose it from a menu, once the lists are read.
    primary = forms.CharField(max_length=100, required=False, widget=forms.HiddenInput)
    folds = forms.IntegerField(
        required=False,
        min_value=1,
        help_text="Only for a pair-list that names none. Empty means 10, or as before. 1 leaves it whole.",
    )
    stratified = forms.NullBooleanField(
        label="How to cut the folds",
        required=False,
        widget=forms.Select(
            choices=[("", "As before, or consecutive"), (False, "Consecutive"), (True, "Stratified")]
        ),
        help_text="Stratified cuts the genuine and the impostor pairs apart, for a list sorted by label.",
    )

    def clean_headings(self) -> dict[str, str] | None:
        names = [line.partition("=")[0].strip() for line in self.data.get("headings", "").splitlines()]
        if twice := next((name for name in names if name and names.count(name) > 1), None):
            self.add_error(None, f"Two columns are marked as “{ROLES.get(twice, twice)}”. Mark only one.")
        headings: dict[str, str] | None = self.cleaned_data["headings"]
        return headings

    def choices(self) -> Choices:
        given = self.cleaned_data
        return Choices(
            primary=given["primary"] or None,
            headings=given["headings"],
            folds=given["folds"],
            stratified=given["stratified"],
        )

    def named(self) -> list[Named]:
        return []

    def target(self) -> dict[str, Any]:
        """As an import stores it."""
        return {"kind": self.cleaned_data.get("kind", ""), "named": list(map(asdict, self.named()))}


class CorrectionForm(FilesForm):
    protocol = forms.ChoiceField(help_text="The one whose files these are.")
    field_order = ["protocol"]

    def __init__(self, data: Any = None, files: Any = None, *, dataset: Dataset) -> None:
        super().__init__(data, files)
        self.protocols = list(dataset.protocols.select_related("imported"))
        if len({protocol.imported for protocol in self.protocols}) > 1:
            choices = [
                ("", "Choose one"),
                *((each.slug, f"{each.title} ({each.slug})") for each in self.protocols),
            ]
            self.fields["protocol"].choices = choices  # type: ignore[attr-defined]
        else:
            del self.fields["protocol"]

    def named(self) -> list[Named]:
        """With the others that came from the same files."""
        slug = self.cleaned_data.get("protocol")
        record = next(each.imported for each in self.protocols if slug in (None, each.slug))
        return (
            [] if record.whole else [Named(each.slug) for each in self.protocols if each.imported == record]
        )


class NewFilesForm(FilesForm):
    kind = forms.ChoiceField(
        choices=[(kind, kind) for kind in KINDS],
        initial="table",
        help_text="Your own labels are a table, your own faces by subject an image-list.",
    )
    protocol = forms.SlugField(max_length=50, help_text="Its name in addresses, such as final.")
    part = forms.SlugField(
        label="Protocol to take",
        max_length=50,
        required=False,
        help_text="Only where the files hold several, such as all-pairs or identification for an image-list.",
    )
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
    keep_ids = forms.BooleanField(
        label="Keep my ids and image names",
        required=False,
        help_text="For images that are already handed out.",
    )
    embeddings_only = forms.BooleanField(
        required=False, help_text="Seals pairs or searches, and issues nothing but the images' names."
    )
    field_order = [
        *("title", "slug", "protocol", "phase", "kind", "lists", "task", "low", "high", "labels"),
        *("keep_ids", "embeddings_only", "part"),
    ]

    def clean(self) -> None:
        super().clean()
        given = self.cleaned_data
        if (given.get("low") is None) != (given.get("high") is None):
            self.add_error("high", "Give both ends of the scale, or neither.")
        if given.get("part") and not given.get("protocol") and "protocol" not in self.errors:
            given["protocol"] = given["part"]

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

    def named(self) -> list[Named]:
        given = self.cleaned_data
        return (
            [Named(given["protocol"], given["part"] or None, phase=given.get("phase"))]
            if given["protocol"]
            else []
        )


class NewProtocolForm(NewFilesForm):
    phase = forms.ChoiceField(help_text="Its lists are handed out once that phase has opened.")

    def __init__(self, data: Any = None, files: Any = None, *, dataset: Dataset) -> None:
        super().__init__(data, files)
        self.dataset = dataset
        phases = [(phase.slug, phase.name) for phase in dataset.phases.filter(revealed_at=None)]
        first = "Choose one" if phases else "All are revealed: add a phase first"
        self.fields["phase"].choices = [("", first), *phases]  # type: ignore[attr-defined]

    def clean_protocol(self) -> str:
        slug: str = self.cleaned_data["protocol"]
        if self.dataset.protocols.filter(slug=slug).exists():
            raise forms.ValidationError("This dataset has that protocol. To change it, correct the truth.")
        return slug


class NewDatasetForm(NewFilesForm, forms.ModelForm[Dataset]):
    protocol = forms.SlugField(
        max_length=50,
        required=False,
        help_text="For a challenge of several protocols: the first one's name in addresses, such as dev. "
        "Empty takes every protocol that the files hold.",
    )

    class Meta:
        model = Dataset
        fields = ["title", "slug"]
        help_texts = {"slug": "Its name in addresses, such as my-challenge."}
