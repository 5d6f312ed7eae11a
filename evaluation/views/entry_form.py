"""The form on the team's page with which a user enters, accepts changed terms or gives an affiliation."""

import re
from typing import Any

from django import forms

from benchmark.accounts.models import Entrant
from benchmark.accounts.teams import owes_affiliation, owes_terms
from benchmark.forms import EditForm
from benchmark.models import Dataset
from evaluation.submissions.entering import terms_version


class EntryForm(EditForm[Entrant]):
    accept = forms.BooleanField(label="I accept these terms")
    field_order = ["accept", "affiliation"]

    class Meta:
        model = Entrant
        fields = ["affiliation"]
        help_texts = {"affiliation": "Your university or company. The boards show it beside your team."}

    def __init__(self, data: Any, dataset: Dataset, entrant: Entrant | None) -> None:
        shown = Entrant(affiliation=entrant.affiliation if entrant else "")
        super().__init__(data, instance=shown, auto_id="entry_%s")
        self.owes_terms, self.terms_version = owes_terms(dataset, entrant), terms_version(dataset)
        self.is_due = not entrant or self.owes_terms or owes_affiliation(dataset, entrant)
        self.fields["affiliation"].required = True
        if not self.owes_terms:
            del self.fields["accept"]
        if not dataset.asks_affiliation:
            del self.fields["affiliation"]
        if self.owes_terms and entrant and entrant.accepted_terms:
            before, now = _sentences(entrant.accepted_terms), _sentences(dataset.entry_terms)
            self.added = [sentence for sentence in now if sentence not in before]
            self.dropped = [sentence for sentence in before if sentence not in now]


def _sentences(text: str) -> dict[str, None]:
    parts = re.split(r"(?<=[.!?])\s|\n\r?\n", text)
    return dict.fromkeys(" ".join(part.split()) for part in parts if part.strip())
