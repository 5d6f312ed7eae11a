import uuid

import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("benchmark", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Submission",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("idempotency_key", models.CharField(blank=True, max_length=64)),
                (
                    "name",
                    models.CharField(
                        help_text="As it should appear on the board.",
                        max_length=100,
                        validators=[
                            django.core.validators.RegexValidator(
                                "[\\x00-\\x1f\\x7f-\\x9f\\u2028-\\u202e\\u2066-\\u2069]",
                                "Use ordinary characters, on one line.",
                                inverse_match=True,
                            )
                        ],
                        verbose_name="method name",
                    ),
                ),
                (
                    "setting",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("unsupervised", "Unsupervised"),
                            ("restricted", "Image-restricted, no outside data"),
                            ("unrestricted", "Unrestricted, no outside data"),
                            ("restricted-label-free", "Image-restricted, label-free outside data"),
                            ("unrestricted-label-free", "Unrestricted, label-free outside data"),
                            ("unrestricted-labelled", "Unrestricted, labelled outside data"),
                        ],
                        default="unrestricted-labelled",
                        max_length=30,
                        verbose_name="training setting",
                    ),
                ),
                (
                    "polarity",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("similarity", "Similarities: higher is more alike"),
                            ("distance", "Distances: lower is more alike"),
                        ],
                        max_length=10,
                        verbose_name="the scores are",
                    ),
                ),
                (
                    "column",
                    models.CharField(
                        blank=True,
                        help_text="Needed only when several columns could be the prediction.",
                        max_length=100,
                        validators=[
                            django.core.validators.RegexValidator(
                                "[\\x00-\\x1f\\x7f-\\x9f\\u2028-\\u202e\\u2066-\\u2069]",
                                "Use ordinary characters, on one line.",
                                inverse_match=True,
                            )
                        ],
                        verbose_name="score column",
                    ),
                ),
                (
                    "paper_url",
                    models.URLField(
                        blank=True,
                        max_length=300,
                        validators=[
                            django.core.validators.RegexValidator(
                                "(?i)^https?://", "Enter a link that starts with http:// or https://."
                            )
                        ],
                        verbose_name="link to the paper",
                    ),
                ),
                (
                    "code_url",
                    models.URLField(
                        blank=True,
                        max_length=300,
                        validators=[
                            django.core.validators.RegexValidator(
                                "(?i)^https?://", "Enter a link that starts with http:// or https://."
                            )
                        ],
                        verbose_name="link to the code",
                    ),
                ),
                (
                    "private",
                    models.BooleanField(
                        default=False, help_text="Keep it off the board. Your team still sees it."
                    ),
                ),
                ("check_only", models.BooleanField(default=False)),
                ("extra_slot", models.BooleanField(default=False)),
                ("final", models.BooleanField(default=False)),
                ("withdrawn", models.BooleanField(default=False)),
                ("hidden_reason", models.CharField(blank=True, max_length=300)),
                ("file", models.CharField(max_length=200)),
                ("file_name", models.CharField(max_length=255)),
                ("file_digest", models.CharField(max_length=64)),
                ("values_file", models.CharField(blank=True, max_length=200)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("scored", "Scored"),
                            ("rejected", "Rejected"),
                            ("failed", "Failed"),
                        ],
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("complete", models.BooleanField(default=True)),
                ("problems", models.JSONField(default=list)),
                ("notes", models.JSONField(default=list)),
                ("failures", models.PositiveIntegerField(default=0)),
                ("seconds", models.FloatField(null=True)),
                (
                    "protocol",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="submissions",
                        to="benchmark.protocol",
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="submissions",
                        to="benchmark.team",
                    ),
                ),
                (
                    "truth",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="submissions",
                        to="benchmark.truthversion",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="submissions",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="StoredResult",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "split",
                    models.CharField(
                        choices=[("all", "All"), ("public", "Public"), ("private", "Private")], max_length=10
                    ),
                ),
                ("format", models.PositiveSmallIntegerField(default=1)),
                ("sort_key", models.FloatField(null=True)),
                ("submitted_at", models.DateTimeField()),
                ("best", models.BooleanField(default=False)),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("metrics", models.JSONField()),
                ("details", models.JSONField()),
                ("series", models.JSONField()),
                ("spread", models.BinaryField()),
                (
                    "truth",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="benchmark.truthversion",
                    ),
                ),
                (
                    "submission",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="results",
                        to="evaluation.submission",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("queue", models.CharField(max_length=10)),
                ("rescoring", models.BooleanField(default=False)),
                ("attempt", models.PositiveIntegerField(default=0)),
                ("excused", models.PositiveIntegerField(default=0)),
                ("lease_until", models.DateTimeField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "submission",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, to="evaluation.submission"
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="submission",
            index=models.Index(fields=["team", "protocol", "name"], name="submissions_of_a_row"),
        ),
        migrations.AddIndex(
            model_name="submission",
            index=models.Index(fields=["user", "created_at"], name="submissions_of_a_user"),
        ),
        migrations.AddConstraint(
            model_name="submission",
            constraint=models.UniqueConstraint(
                condition=models.Q(("idempotency_key", ""), _negated=True),
                fields=("user", "idempotency_key"),
                name="one_upload_per_key",
            ),
        ),
        migrations.AddIndex(
            model_name="storedresult",
            index=models.Index(
                condition=models.Q(("best", True)),
                fields=["truth", "split", "sort_key", "submitted_at", "id"],
                name="board",
            ),
        ),
        migrations.AddConstraint(
            model_name="storedresult",
            constraint=models.UniqueConstraint(fields=("submission", "truth", "split"), name="one_result"),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["queue", "rescoring", "id"], name="jobs_in_turn"),
        ),
    ]
