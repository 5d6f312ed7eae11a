"""How forms are drawn, how they edit a row, and how they are read where there is no form to show again."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any, TypeVar

from django import forms
from django.db.models import Model, QuerySet
from django.forms import BaseForm
from django.forms.renderers import TemplatesSetting
from django.utils.text import Truncator, normalize_newlines

from benchmark.errors.refusals import Refused

Row = TypeVar("Row", bound=Model)
SHOWN = "shown"


class Renderer(TemplatesSetting):
    form_template_name = "forms/form.html"


def cleaned(form: BaseForm) -> dict[str, Any]:
    if not form.is_valid():
        causes = " ".join(f"{name}: {errors[0]}" for name, errors in form.errors.items())
        raise Refused(causes, status=HTTPStatus.BAD_REQUEST)
    return form.cleaned_data


@contextmanager
def refusals_on(form: BaseForm, field: str | None = None) -> Iterator[None]:
    """Makes a refusal one of the form's errors, so that the view shows it with all that was typed."""
    try:
        yield
    except Refused as refusal:
        form.add_error(field, str(refusal))
        form.refusal = refusal  # type: ignore[attr-defined]


def status_of(form: BaseForm | None) -> int:
    """For the page that shows the form."""
    if refusal := getattr(form, "refusal", None):
        return int(refusal.status)
    return HTTPStatus.BAD_REQUEST if form and form.errors else HTTPStatus.OK


def _as_text(value: Any) -> str:
    """A value as text, which is equal whether the value comes from the database or from a posted form."""
    if isinstance(value, list | tuple | QuerySet):
        return ", ".join(sorted(map(_as_text, value)))
    if isinstance(value, Model):
        return str(value.pk)
    if isinstance(value, datetime):
        return f"{value.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"
    if isinstance(value, bool):
        return "ticked" if value else ""
    return "" if value is None else normalize_newlines(str(value)).strip()


def fingerprint(value: Any) -> str:
    """A short hash, with which a page records the value that it showed."""
    return hashlib.sha256(_as_text(value).encode()).hexdigest()[:16]


class EditForm(forms.ModelForm[Row]):
    """Edits a row that others may change while the page is open, by a three-way merge.

    A hidden field remembers what the page showed. A field that the user left alone takes the row's present
    value, in `cleaned_data` and in `instance`, and is not in `changed_data`. A field that both changed is an
    error, once: saving again replaces the other's value.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields[SHOWN] = forms.CharField(
            widget=forms.HiddenInput, required=False, initial=lambda: self._remember({})
        )
        self._edited: list[str] = []

    @property
    def changed_data(self) -> list[str]:
        return self._edited if self.is_valid() else []

    @property
    def changes(self) -> dict[str, Any]:
        """The row's columns that this user changed, with their new values. Write these and no others."""
        columns = {field.name for field in self.instance._meta.concrete_fields}
        return {name: self.cleaned_data[name] for name in self.changed_data if name in columns}

    def save(self, commit: bool = True) -> Row:
        if not commit or self.instance._state.adding:
            return super().save(commit)
        super().save(commit=False).save(update_fields=list(self.changes))
        self.save_m2m()
        return self.instance

    def _present(self) -> dict[str, Any]:
        return {
            name: self.get_initial_for_field(field, name)
            for name, field in self.fields.items()
            if name != SHOWN and not isinstance(field, forms.FileField)
        }

    def _remember(self, shown: dict[str, str]) -> str:
        present = {name: fingerprint(value) for name, value in self._present().items()}
        return " ".join(f"{name}:{mark}" for name, mark in (present | shown).items())

    def _keep(self, name: str, present: Any) -> None:
        field = self.fields[name]
        try:
            self.cleaned_data[name] = field.clean(field.prepare_value(present))
        except forms.ValidationError as error:
            self.add_error(name, error)

    def _clean_fields(self) -> None:
        """Merges here, so that `clean` and the model's own checks see the row as it will be saved."""
        super()._clean_fields()  # type: ignore[misc]
        shown = dict(pair.partition(":")[::2] for pair in self.cleaned_data.pop(SHOWN, "").split())
        self._edited = []
        for name, present in self._present().items():
            if name not in self.cleaned_data:
                continue
            now, sent = fingerprint(present), fingerprint(self.cleaned_data[name])
            before = shown.get(name, now)
            if sent == now:
                continue
            if before == now:
                self._edited.append(name)
            elif sent == before:
                self._keep(name, present)
            else:
                value = Truncator(_as_text(present)).chars(200) or "empty"
                self.add_error(
                    name, f"Since you opened this page, this became: {value}. Save again to replace that."
                )
                del shown[name]
        self.data = self.data.copy()  # type: ignore[attr-defined]
        self.data[self.add_prefix(SHOWN)] = self._remember(shown)
