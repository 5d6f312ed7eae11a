from typing import Any

import django.core.validators
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

QLFW_LISTS = {
    "view2-al": "All",
    "view2-j2": "JPEG 2000",
    "view2-jp": "JPEG",
    "view2-wn": "Noise",
    "view2-gb": "Blur",
    "view2-co": "Contrast",
}


def add_qlfw_suites(apps: Any, schema_editor: Any) -> None:
    """As an import now does."""
    suites = apps.get_model("benchmark", "Suite").objects
    for dataset in apps.get_model("benchmark", "Dataset").objects.filter(kind="qlfw"):
        protocols = {each.slug: each for each in dataset.protocols.filter(slug__in=QLFW_LISTS)}
        if len(protocols) < 2:
            continue
        slug = f"{dataset.slug[:36]}-view2"
        suite = suites.create(
            slug=f"{slug}-{dataset.id}" if suites.filter(slug=slug).exists() else slug,
            title=f"{dataset.title}, View 2",
            description="Verification on each View 2 list, at that list's own thresholds.",
            origin=dataset,
        )
        for place, (slug, heading) in enumerate(QLFW_LISTS.items(), 1):
            if slug in protocols:
                suite.columns.create(protocol=protocols[slug], place=place, heading=heading)


class Migration(migrations.Migration):
    dependencies = [
        ("benchmark", "0004_phases"),
    ]

    operations = [
        migrations.AlterField(
            model_name="truthversion",
            name="primary",
            field=models.CharField(max_length=100),
        ),
        migrations.CreateModel(
            name="Suite",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "slug",
                    models.SlugField(
                        help_text="Its name in addresses. It cannot be changed later.", unique=True
                    ),
                ),
                (
                    "title",
                    models.CharField(
                        max_length=160,
                        validators=[
                            django.core.validators.RegexValidator(
                                "[\\x00-\\x1f\\x7f-\\x9f\\u2028-\\u202e\\u2066-\\u2069]",
                                "Use ordinary characters, on one line.",
                                inverse_match=True,
                            )
                        ],
                    ),
                ),
                ("description", models.TextField(blank=True)),
                (
                    "rank_by",
                    models.CharField(
                        choices=[
                            ("mean", "The mean"),
                            ("mean-minus-deviation", "The mean minus the deviation"),
                            ("borda", "The Borda count: rows beaten, summed over the protocols"),
                        ],
                        default="mean",
                        max_length=20,
                    ),
                ),
                ("revision", models.PositiveBigIntegerField(default=0)),
                (
                    "origin",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="own_suite",
                        to="benchmark.dataset",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="suites",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="SuiteColumn",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("place", models.PositiveSmallIntegerField()),
                (
                    "heading",
                    models.CharField(
                        blank=True,
                        max_length=40,
                        validators=[
                            django.core.validators.RegexValidator(
                                "[\\x00-\\x1f\\x7f-\\x9f\\u2028-\\u202e\\u2066-\\u2069]",
                                "Use ordinary characters, on one line.",
                                inverse_match=True,
                            )
                        ],
                    ),
                ),
                ("metric", models.CharField(blank=True, max_length=100)),
                ("weight", models.FloatField(default=1)),
                (
                    "protocol",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="suite_columns",
                        to="benchmark.protocol",
                    ),
                ),
                (
                    "suite",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="columns",
                        to="benchmark.suite",
                    ),
                ),
            ],
            options={
                "ordering": ["place", "id"],
                "constraints": [
                    models.UniqueConstraint(fields=("suite", "protocol"), name="one_column_per_protocol")
                ],
            },
        ),
        migrations.RunPython(add_qlfw_suites, migrations.RunPython.noop),
    ]
