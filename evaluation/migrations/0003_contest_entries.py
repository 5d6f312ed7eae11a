"""Records each contest's entries as its boards show them now, and gives jobs a kind."""

from typing import Any

import django.db.models.deletion
from django.db import migrations, models

CORRECTION = 20


def record_entries(apps: Any, editor: Any) -> None:
    entries = apps.get_model("evaluation", "ContestEntry")
    for protocol in apps.get_model("benchmark", "Protocol").objects.all():
        truth = protocol.truth_id if protocol.truth.sealed else protocol.contest_truth_id
        if not truth:
            continue
        # The reveal marked whatever stood as final, and nothing else of such a team could step in.
        finals = protocol.submissions.filter(final=True).values_list("team", flat=True)
        decided = set(finals) if protocol.phase.revealed_at else set()
        entered = protocol.submissions.filter(
            status="scored", complete=True, private=False, withdrawn=False, results__truth=truth
        )
        entries.objects.bulk_create(
            entries(submission_id=key, picked=final, passed_over=not final and team in decided)
            for key, final, team in entered.values_list("id", "final", "team").distinct()
        )


def give_jobs_their_kind(apps: Any, editor: Any) -> None:
    apps.get_model("evaluation", "Job").objects.filter(rescoring=True).update(kind=CORRECTION)
    if editor.connection.vendor == "postgresql":
        # A table cannot be altered while checks of its rows are pending.
        editor.execute("SET CONSTRAINTS ALL IMMEDIATE")


class Migration(migrations.Migration):
    dependencies = [("benchmark", "0004_phases"), ("evaluation", "0002_sampling_error")]

    operations = [
        migrations.CreateModel(
            name="ContestEntry",
            fields=[
                (
                    "submission",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="contest_entry",
                        serialize=False,
                        to="evaluation.submission",
                    ),
                ),
                ("picked", models.BooleanField(default=False)),
                ("passed_over", models.BooleanField(default=False)),
            ],
        ),
        migrations.AlterField("storedresult", "format", models.PositiveSmallIntegerField()),
        migrations.AddField(
            "storedresult",
            "gap",
            models.CharField(
                blank=True,
                choices=[
                    (
                        "gone",
                        "Its answers are gone, so it keeps its result from before the truth was corrected.",
                    ),
                    ("unanswered", "It does not answer all the trials of the present truth."),
                ],
                max_length=10,
            ),
        ),
        migrations.AddField("job", "failure", models.CharField(blank=True, max_length=300)),
        migrations.AddField(
            "job",
            "kind",
            models.PositiveSmallIntegerField(
                choices=[(10, "scoring"), (20, "rescoring"), (30, "upgrading")], default=10
            ),
        ),
        migrations.RunPython(record_entries),
        migrations.RunPython(give_jobs_their_kind),
        migrations.RemoveIndex("job", "jobs_in_turn"),
        migrations.RemoveField("job", "rescoring"),
        migrations.AddIndex("job", models.Index(fields=["queue", "kind", "id"], name="jobs_in_turn")),
    ]
