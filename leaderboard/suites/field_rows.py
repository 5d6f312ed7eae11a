"""The part of a suite's form that says what entrants declare: a row for each field, and some to spare."""

from dataclasses import dataclass
from typing import Any

from django import forms
from django.utils.text import slugify

from benchmark.declared_fields import (
    LONGEST_KEY,
    LONGEST_TEXT,
    LONGEST_TITLE,
    MOST_FIELDS,
    NUMBER,
    TYPES,
    DeclaredField,
    check_field,
)

SETTINGS = {
    "title": "Title",
    "type": "Type",
    "choices": "Choices",
    "required": "Required",
    "description": "Help for entrants",
}
SPARE_ROWS = 3


@dataclass(frozen=True)
class FieldRow:
    form: forms.BaseForm
    prefix: str
    # None for a spare row.
    stored: DeclaredField | None

    @property
    def _last(self) -> str:
        """A key cannot change, as submissions hold their values under it."""
        return "remove" if self.stored else "key"

    def add_inputs(self, name: str) -> None:
        field, form = self.stored or DeclaredField("", "", NUMBER), self.form
        inputs: dict[str, forms.Field] = {
            "title": forms.CharField(initial=field.title, max_length=LONGEST_TITLE),
            "type": forms.ChoiceField(initial=field.type, choices=[(each, each) for each in TYPES]),
            "choices": forms.CharField(
                initial="\n".join(field.choices), widget=forms.Textarea({"rows": 2, "cols": 14})
            ),
            "required": forms.BooleanField(initial=field.required),
            "description": forms.CharField(initial=field.description, max_length=LONGEST_TEXT),
            self._last: forms.BooleanField() if self.stored else forms.CharField(max_length=LONGEST_KEY),
        }
        # The page that was sent may not have had this field.
        was_shown = not form.is_bound or f"{self.prefix}-title" in form.data
        for setting, each in inputs.items():
            each.required = False
            label = f"{SETTINGS.get(setting, setting.capitalize())}: {name}"
            each.widget.attrs["aria-label"] = label
            if not isinstance(each, forms.BooleanField):
                each.widget.attrs["class"] = "small"
            form.fields[f"{self.prefix}-{setting}"] = each
            if not was_shown and each.initial:
                form.data[f"{self.prefix}-{setting}"] = str(each.initial)  # type: ignore[index]

    def inputs(self) -> list[forms.BoundField]:
        return [self.form[f"{self.prefix}-{setting}"] for setting in (*SETTINGS, self._last)]

    def cleaned(self) -> DeclaredField | None:
        """None for a row that is empty or to be removed. Mistakes go to the form."""
        given: dict[str, Any] = {name: self.form.cleaned_data[f"{self.prefix}-{name}"] for name in SETTINGS}
        last = self.form.cleaned_data[f"{self.prefix}-{self._last}"]
        if last if self.stored else not (last or given["title"] or given["choices"] or given["description"]):
            return None
        given["choices"] = [line.strip() for line in given["choices"].split("\n") if line.strip()]
        key = self.stored.key if self.stored else last or slugify(given["title"])[:LONGEST_KEY]
        field, mistakes = check_field(key, given)
        for setting, cause in mistakes.items():
            self.form.add_error(f"{self.prefix}-{setting or 'key'}", cause)
        return field


def add_field_rows(form: forms.BaseForm, fields: list[DeclaredField]) -> list[FieldRow]:
    rows = [FieldRow(form, f"field-{field.key}", field) for field in fields]
    for row, field in zip(rows, fields, strict=True):
        row.add_inputs(field.title)
    for number in range(1, min(SPARE_ROWS, MOST_FIELDS - len(fields)) + 1):
        rows.append(FieldRow(form, f"new-{number}", None))
        rows[-1].add_inputs(f"new field {number}")
    return rows
