"""The entrants' forms."""

from collections.abc import Sequence
from typing import Any

from django import forms

from benchmark.forms import EditForm
from benchmark.models import Protocol
from evaluation.models import Comparing, Polarity, Setting, Submission
from evaluation.submissions.declared_form import ask_again, ask_of_upload, declared_in
from facebench.scoring.registry import task_of


def _warn_of_private(form: forms.BaseForm, protocol: Protocol) -> None:
    if protocol.sealed:
        form.fields[
            "private"
        ].help_text += " A private submission cannot be a final entry, nor stand in for one."


class Sending(forms.ModelForm[Submission]):
    """What the forms for scores and for embeddings share."""

    def prepare(self, protocols: Sequence[Protocol], *, baseline: bool) -> None:
        draft = self.instance
        draft.baseline, draft.check_only = baseline, "check" in self.data and not baseline
        self.fields["name"].required = not draft.check_only
        ask_of_upload(self, protocols, required=not (draft.check_only or baseline))

    def clean(self) -> None:
        super().clean()
        self.instance.declared = declared_in(self)


class UploadForm(Sending):
    file = forms.FileField(label="Prediction file", allow_empty_file=True)
    field_order = ["file"]

    class Meta:
        model = Submission
        fields = ["name", "polarity", "setting", "column", "in_order", "paper_url", "code_url", "private"]

    def __init__(
        self, data: Any = None, files: Any = None, *, protocol: Protocol, baseline: bool = False
    ) -> None:
        super().__init__(data, files, instance=Submission(protocol=protocol))
        self.prepare([protocol], baseline=baseline)
        _warn_of_private(self, protocol)
        if protocol.training_settings:
            self.fields["setting"].widget.choices = Setting.choices
        else:
            del self.fields["setting"]
        if task_of(protocol.truth.brief).file_format.has_polarity:
            unsaid = "As the column's name says" + ("" if protocol.sealed else ", else similarities")
            self.fields["polarity"].widget.choices = [("", unsaid), *Polarity.choices]
        else:
            del self.fields["polarity"]


class EmbeddingsForm(Sending):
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
        self,
        data: Any = None,
        files: Any = None,
        *,
        protocols: Sequence[Protocol],
        ticked: Sequence[str],
        baseline: bool = False,
    ) -> None:
        super().__init__(data, files, initial={"protocols": ticked})
        self.prepare(protocols, baseline=baseline)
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
        ask_again(self, instance)
        if not instance.baseline:
            _warn_of_private(self, instance.protocol)

    @property
    def changes(self) -> dict[str, Any]:
        return super().changes | {"declared": declared_in(self, self.changed_data)}
