"""The entrants' forms."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.utils.html import format_html

from benchmark.forms import SHOWN, EditForm
from benchmark.models import Protocol
from evaluation.models import UNNAMED_CHECK, Comparing, Polarity, Setting, Submission
from evaluation.results.entries import is_frozen
from evaluation.submissions.declared_form import ask_again, ask_of_upload, declared_in
from facebench.scoring.registry import task_of


def _warn_of_private(form: forms.BaseForm, protocol: Protocol) -> None:
    if protocol.sealed:
        form.fields[
            "private"
        ].help_text += " A private submission cannot be a final entry, nor stand in for one."


def _ask_for_setting(form: forms.BaseForm, protocols: Sequence[Protocol]) -> None:
    if any(protocol.training_settings for protocol in protocols):
        form.fields["setting"].widget.choices = Setting.choices
    else:
        del form.fields["setting"]


class Sending(forms.ModelForm[Submission]):
    """What the forms for scores and for embeddings share."""

    # The upload that it was filled in from, and the same again if its file can be sent once more.
    earlier: Submission | None = None
    kept: Submission | None = None

    def prepare(self, protocols: Sequence[Protocol], *, baseline: bool, like: Sequence[Submission]) -> None:
        """`like` holds an earlier upload's submissions."""
        if like:
            self._start_from(like)
        draft = self.instance
        draft.baseline, draft.check_only = baseline, "check" in self.data and not baseline
        self.fields["name"].required = not draft.check_only
        ask_of_upload(self, protocols, required=not (draft.check_only or baseline))

    def _start_from(self, like: Sequence[Submission]) -> None:
        self.earlier = first = like[0]
        # Each submission of an upload holds only the values that its protocol asks for.
        for each in like:
            values = {name: getattr(each, name) for name in self._meta.fields or ()}
            self.initial.update({name: value for name, value in values.items() if value})
        self.initial["declared"] = {key: value for each in like for key, value in each.declared.items()}
        if first.check_only and first.name == UNNAMED_CHECK:
            self.initial["name"] = ""
        file = self.fields["file"]
        checked = first.check_only and not any(each.waiting for each in like)
        if first.file and (checked or first.kept_until):
            self.kept, file.required = first, False
            file.help_text = format_html("Leave it empty to send <bdi>{}</bdi> again.", first.file_name)
        elif not first.file:
            file.error_messages["required"] = "Choose a file. The earlier one is no longer kept."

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
        self,
        data: Any = None,
        files: Any = None,
        *,
        protocol: Protocol,
        baseline: bool = False,
        like: Sequence[Submission] = (),
    ) -> None:
        super().__init__(data, files, instance=Submission(protocol=protocol))
        self.prepare([protocol], baseline=baseline, like=like)
        _warn_of_private(self, protocol)
        _ask_for_setting(self, [protocol])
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
        like: Sequence[Submission] = (),
    ) -> None:
        super().__init__(data, files, initial={"protocols": ticked})
        self.prepare(protocols, baseline=baseline, like=like)
        self.fields["protocols"].choices = [(each.slug, each.title) for each in protocols]  # type: ignore[attr-defined]
        if sealed := [protocol for protocol in protocols if protocol.sealed]:
            _warn_of_private(self, sealed[0])
        else:
            del self.fields["in_order"]
        _ask_for_setting(self, protocols)


class ChangeForm(EditForm[Submission]):
    class Meta:
        model = Submission
        fields = ["name", "setting", "paper_url", "code_url", "private"]

    def __init__(self, data: Any, *, instance: Submission) -> None:
        super().__init__(data, instance=instance)
        ask_again(self, instance)
        if not instance.baseline:
            _warn_of_private(self, instance.protocol)
        _ask_for_setting(self, [instance.protocol])
        if self.is_bound and not self.data.get("setting"):
            self.fields.pop("setting", None)
        self.frozen = is_frozen(instance.protocol, instance)
        # A page from before the close has the box, and must be told that it no longer counts.
        if self.frozen and not ("private" in self.data or "private:" in self.data.get(SHOWN, "")):
            del self.fields["private"]

    @property
    def changes(self) -> dict[str, Any]:
        return super().changes | {"declared": declared_in(self, self.changed_data)}
