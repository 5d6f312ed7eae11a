"""A track's fields in a form."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.utils.html import escape

from benchmark.declared_fields import CHOICE, LONGEST_TEXT, NUMBER, Declared, DeclaredField, as_text
from benchmark.models import Protocol
from evaluation.models import Submission
from evaluation.submissions.declaring import declarations, fields_by_protocol, fields_of

PREFIX = "declared."


class Answer(forms.CharField):
    """Cleans to the text of the value that would be stored."""

    def __init__(self, field: DeclaredField, *, required: bool, was: Declared | None = None, note: str = ""):
        self.asked, self.was = field, as_text(was)
        widget: forms.Widget = forms.TextInput({"maxlength": LONGEST_TEXT})
        if field.type == NUMBER:
            widget = forms.NumberInput({"step": "any"})
        elif field.type == CHOICE:
            choices = dict.fromkeys(["", *field.choices, self.was])
            widget = forms.Select(choices=[(each, each or "Not declared") for each in choices])
        # Django takes a help text for HTML.
        about = escape(f"{field.description} {note}".strip())
        super().__init__(
            label=field.title, required=required, initial=self.was, widget=widget, help_text=about
        )

    def clean(self, value: Any) -> str:
        text: str = super().clean(value)
        try:
            return text if text in ("", self.was) else as_text(self.asked.clean(text))
        except ValueError as error:
            raise forms.ValidationError(str(error)) from None


def ask_of_upload(form: forms.BaseForm, protocols: Sequence[Protocol], *, required: bool = True) -> None:
    """A field that only some of the protocols require is left for `declare` to insist on.

    The form's initial `declared` fills them in.
    """
    asked = fields_by_protocol(protocol__in=protocols)
    answers, earlier = {}, form.initial.get("declared") or {}
    for field in fields_of(*protocols) if asked else []:
        needing = [
            protocol.title
            for protocol in protocols
            if required
            and any(each.key == field.key and each.required for each in asked.get(protocol.id, []))
        ]
        by_all = len(needing) == len(protocols)
        note = f"Required for {', '.join(needing)}." if needing and not by_all else ""
        answers[PREFIX + field.key] = Answer(field, required=by_all, note=note)
        form.initial[PREFIX + field.key] = as_text(field.read(earlier))
    _add(form, answers)


def ask_again(form: forms.BaseForm, submission: Submission, *, insist: bool = True) -> None:
    """With what it has declared. Only a required value that it has already is insisted on."""
    answers = {
        PREFIX + field.key: Answer(field, required=False, was=was) for field, was in declarations(submission)
    }
    for answer in answers.values():
        answer.required = insist and answer.asked.required and bool(answer.was) and not submission.baseline
    _add(form, answers)


def _add(form: forms.BaseForm, answers: dict[str, Answer]) -> None:
    """After the method's name."""
    names = list(form.fields)
    form.fields.update(answers)
    form.order_fields([*names[: names.index("name") + 1 if "name" in names else 0], *answers])


def declared_in(form: forms.BaseForm, names: Sequence[str] | None = None) -> dict[str, str]:
    """By key, from all the cleaned fields or from those named."""
    names = list(form.cleaned_data) if names is None else names
    return {name.removeprefix(PREFIX): form.cleaned_data[name] for name in names if name.startswith(PREFIX)}
