"""Changing a dataset's text and its rules of entry."""

from typing import Any

from django.db import transaction

from benchmark.accounts.models import User
from benchmark.forms import EditForm, fingerprint
from benchmark.models import Dataset, Visibility
from evaluation.notices.telling import tell
from evaluation.organiser.people.entrants import admit_waiting
from evaluation.truths.overlaps import findings


class DatasetForm(EditForm[Dataset]):
    class Meta:
        model = Dataset
        fields = [
            *("title", "description", "visibility", "needs_approval", "entry_terms"),
            *("asks_affiliation", "team_size", "terms", "citation", "bibtex", "homepage"),
        ]
        help_texts = {
            "needs_approval": "Without it a new account is a new quota. Turning it off admits all who wait.",
            "entry_terms": "After a change, each entrant must accept them again before the next upload.",
        }

    def clean(self) -> None:
        super().clean()
        publishes = self.initial["visibility"] == Visibility.DRAFT != self.cleaned_data.get("visibility")
        if publishes and findings(self.instance):
            self.add_error("visibility", "The leak audit flags this list. Publish it from the overview.")


@transaction.atomic
def change_dataset(dataset: Dataset, changes: dict[str, Any], actor: User | None) -> dict[str, Any]:
    """Saves and logs those of the checked values that differ, and returns them."""
    dataset.lock()
    changes = {
        name: value
        for name, value in changes.items()
        if fingerprint(value) != fingerprint(getattr(dataset, name))
    }
    if not changes:
        return {}
    terms = dataset.entry_terms
    for name, value in changes.items():
        setattr(dataset, name, value)
    dataset.save(update_fields=list(changes))
    listed = "; ".join(f"{name} = {str(value)[:80]}" for name, value in changes.items())
    dataset.log(actor, f"Edited the dataset: {listed}")
    if "needs_approval" in changes and not dataset.needs_approval:
        admit_waiting(dataset, actor)
    dataset.lock_protocols()
    dataset.touch_boards()
    if changes.get("asks_affiliation"):
        text = "Entry now asks for your affiliation. Give it on your team's page before your next upload."
        lacking = dataset.entrants.filter(affiliation="").values("user")
        tell(dataset.audience().filter(id__in=lacking), dataset, text, page="team")
    if dataset.entry_terms and dataset.entry_terms.split() != terms.split():
        text = "The terms have changed. Read and accept them on your team's page before your next upload."
        tell(dataset.audience(), dataset, text, page="team")
    return changes
