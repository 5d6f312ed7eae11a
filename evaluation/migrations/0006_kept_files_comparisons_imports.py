import uuid
from datetime import timedelta

import django.db.models.deletion
import django.utils.timezone
from django.apps.registry import Apps
from django.conf import settings
from django.db import migrations, models


def start_the_time_of_rejected_files(apps: Apps, schema_editor: object) -> None:
    rejected = apps.get_model("evaluation", "Submission").objects.filter(status="rejected").exclude(file="")
    rejected.update(kept_until=django.utils.timezone.now() + timedelta(days=1))


class Migration(migrations.Migration):
    dependencies = [
        ("benchmark", "0004_phases"),
        ("evaluation", "0005_jobs_of_any_kind"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="job",
            name="overran",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="submission",
            name="kept_until",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="submission",
            name="stored_bytes",
            field=models.PositiveBigIntegerField(default=0),
        ),
        migrations.CreateModel(
            name="Import",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("files", models.JSONField(default=list)),
                ("fields", models.JSONField(default=dict)),
                ("choices", models.JSONField(default=dict)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("working", "Working"),
                            ("asking", "Asking"),
                            ("done", "Done"),
                            ("rejected", "Rejected"),
                        ],
                        default="working",
                        max_length=10,
                    ),
                ),
                ("step", models.PositiveSmallIntegerField(default=0)),
                ("preview", models.JSONField(default=list)),
                ("earlier_versions", models.JSONField(default=list)),
                ("agreed", models.BooleanField(default=False)),
                ("messages", models.JSONField(default=list)),
                ("question", models.JSONField(null=True)),
                (
                    "back_to",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="benchmark.truthversion",
                    ),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="imports",
                        to="benchmark.dataset",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="imports",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="StoredComparison",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=200, unique=True)),
                ("metrics", models.JSONField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "truth",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="benchmark.truthversion",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="StoredSliceDifferences",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("by", models.TextField()),
                ("slices", models.JSONField()),
                (
                    "comparison",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="columns",
                        to="evaluation.storedcomparison",
                    ),
                ),
            ],
        ),
        migrations.RunPython(start_the_time_of_rejected_files, migrations.RunPython.noop),
    ]
