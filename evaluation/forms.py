"""The entrants' forms."""

from typing import Any

from django import forms

from benchmark.forms import EditForm
from benchmark.models import Protocol
from evaluation.models import Polarity, Setting, Submission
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


class ChangeForm(EditForm[Submission]):
    class Meta:
        model = Submission
        fields = ["name", "paper_url", "code_url", "private"]

    def __init__(self, data: Any, *, instance: Submission) -> None:
        super().__init__(data, instance=instance)
        _warn_of_private(self, instance.protocol)
