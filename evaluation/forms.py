"""The entrants' forms."""

from collections.abc import Sequence
from typing import Any

from django import forms

from benchmark.forms import EditForm
from benchmark.models import Protocol
from evaluation.models import Comparing, Polarity, Setting, Submission
from facebench.scoring.registry import task_of


def _warn_of_private(form: forms.BaseForm, protocol: Protocol) -> None:
    if protocol.sealed:
        form.fields[
            "private"
        ].help_text += " A private submission cannot be a final entry, nor stand in for one."


class UploadForm(forms.ModelForm[Submission]):
    file = forms.FileField(label="Prediction file", allow_empty_file=True)
    field_order = ["file"]

    class Meta:
        model = Submission
        fields = ["name", "polarity", "setting", "column", "in_order", "paper_url", "code_url", "private"]

    def __init__(self, data: Any = None, files: Any = None, *, protocol: Protocol) -> None:
        super().__init__(data, files, instance=Submission(protocol=protocol))
        self.instance.check_only = "check" in self.data
        _warn_of_private(self, protocol)
        self.fields["name"].required = not self.instance.check_only
        if protocol.training_settings:
            self.fields["setting"].widget.choices = Setting.choices
        else:
            del self.fields["setting"]
        if task_of(protocol.truth.brief).file_format.has_polarity:
            unsaid = "As the column's name says" + ("" if protocol.sealed else ", else similarities")
            self.fields["polarity"].widget.choices = [("", unsaid), *Polarity.choices]
        else:
            del self.fields["polarity"]


class EmbeddingsForm(forms.ModelForm[Submission]):
    file = forms.FileField(label="Embeddings", allow_empty_file=True)
    metric = forms.ChoiceField(label="Compare them by", choices=Comparing.choices, required=False)
    protocols = forms.MultipleChoiceField(
        widget=forms.CheckboxSelectMultiple,
        help_text="A protocol whose images the file lacks is left out, and spends nothing.",
        error_messages={"required": "Tick at least one."},
    )
    field_order = ["file", "name", "metric", "protocols"]

    class Meta:
        model = Submission
        fields = ["name", "metric", "setting", "in_order", "paper_url", "code_url", "private"]
        labels = {"in_order": "The rows follow images.csv"}
        help_texts = {
            "in_order": "For a file with no names. A sealed protocol takes one only if you confirm."
        }

    def __init__(
        self, data: Any = None, files: Any = None, *, protocols: Sequence[Protocol], ticked: Sequence[str]
    ) -> None:
        super().__init__(data, files, initial={"protocols": ticked})
        self.instance.check_only = "check" in self.data
        self.fields["name"].required = not self.instance.check_only
        self.fields["protocols"].choices = [(each.slug, each.title) for each in protocols]  # type: ignore[attr-defined]
        if sealed := [protocol for protocol in protocols if protocol.sealed]:
            _warn_of_private(self, sealed[0])
        else:
            del self.fields["in_order"]
        if any(protocol.training_settings for protocol in protocols):
            self.fields["setting"].widget.choices = Setting.choices
        else:
            del self.fields["setting"]


class ChangeForm(EditForm[Submission]):
    class Meta:
        model = Submission
        fields = ["name", "paper_url", "code_url", "private"]

    def __init__(self, data: Any, *, instance: Submission) -> None:
        super().__init__(data, instance=instance)
        _warn_of_private(self, instance.protocol)
