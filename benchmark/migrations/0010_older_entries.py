"""Fills in what older entries did not record: the terms accepted, a suspension, and whose roster it was."""

from typing import Any

from django.db import migrations
from django.db.models import Min


def complete_entries(apps: Any, editor: Any) -> None:
    """No team leaves a board here, since only a ruling moves one."""
    entrants = apps.get_model("benchmark", "Entrant").objects
    for dataset in apps.get_model("benchmark", "Dataset").objects.all():
        dataset.entrants.exclude(accepted_terms_at=None).update(accepted_terms=dataset.entry_terms)
        # Format 1 counted no rulings, so its log is what tells a suspension from a wait.
        suspensions = dataset.audit_log.filter(action__startswith="Suspended ")
        names = [action.removeprefix("Suspended ") for action in suspensions.values_list("action", flat=True)]
        dataset.entrants.filter(approved=False, user__username__in=names).update(barred="suspended")
    firsts = entrants.exclude(user__made_by=None).values("user").annotate(first=Min("id"))
    for entrant in entrants.filter(id__in=firsts.values("first")).select_related("user", "dataset"):
        if entrant.dataset.organisers.filter(id=entrant.user.made_by_id).exists():
            entrants.filter(id=entrant.id).update(made_account=True)


class Migration(migrations.Migration):
    dependencies = [("benchmark", "0009_people_and_notices")]

    operations = [migrations.RunPython(complete_entries)]
