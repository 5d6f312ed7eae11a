import django.db.models.deletion
import django.db.models.functions.datetime
from django.apps.registry import Apps
from django.db import migrations, models

import evaluation.jobs.models

CORRECTION, UPGRADE = 20, 30


def put_rescorings_last(apps: Apps, schema_editor: object) -> None:
    for kind, priority in (CORRECTION, 1), (UPGRADE, 2):
        apps.get_model("evaluation", "Job").objects.filter(kind=kind).update(priority=priority)


class Migration(migrations.Migration):
    dependencies = [
        ("evaluation", "0004_how_files_are_read"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="job",
            name="jobs_in_turn",
        ),
        migrations.AddField(
            model_name="job",
            name="arguments",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="job",
            name="key",
            field=models.CharField(blank=True, max_length=200),
        ),
        migrations.AddField(
            model_name="job",
            name="owner",
            field=models.CharField(blank=True, max_length=40),
        ),
        migrations.AddField(
            model_name="job",
            name="priority",
            field=models.PositiveSmallIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="job",
            name="waits_since",
            field=models.DateTimeField(db_default=django.db.models.functions.datetime.Now()),
        ),
        migrations.AlterField(
            model_name="job",
            name="kind",
            field=models.PositiveSmallIntegerField(choices=evaluation.jobs.models.kinds_of_work, default=10),
        ),
        migrations.AlterField(
            model_name="job",
            name="submission",
            field=models.OneToOneField(
                null=True, on_delete=django.db.models.deletion.CASCADE, to="evaluation.submission"
            ),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["queue", "priority", "waits_since", "id"], name="jobs_in_turn"),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["owner"], name="jobs_of_an_owner"),
        ),
        migrations.AddConstraint(
            model_name="job",
            constraint=models.UniqueConstraint(
                condition=models.Q(("key", ""), _negated=True), fields=("key",), name="one_job_per_key"
            ),
        ),
        migrations.RunPython(put_rescorings_last, migrations.RunPython.noop),
    ]
