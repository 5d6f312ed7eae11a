"""Moves what a dataset knew of its one import into a record of its own, so that it can have several."""

from typing import Any

import django.db.models.deletion
from django.db import migrations, models

import benchmark.validators

CASCADE, RESTRICT = django.db.models.deletion.CASCADE, django.db.models.deletion.RESTRICT


def row_id() -> tuple[str, Any]:
    return "id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")


def make_records(apps: Any, editor: Any) -> None:
    for dataset in apps.get_model("benchmark", "Dataset").objects.all():
        record = dataset.import_records.create(
            kind=dataset.kind, whole=True, options=dataset.import_options, notes=dataset.import_notes
        )
        dataset.protocols.update(imported=record, part=models.F("slug"))
    if editor.connection.vendor == "postgresql":
        # A table cannot be altered while checks of its rows are pending.
        editor.execute("SET CONSTRAINTS ALL IMMEDIATE")


class Migration(migrations.Migration):
    dependencies = [("benchmark", "0010_older_entries")]

    operations = [
        migrations.CreateModel(
            "ImportRecord",
            [
                row_id(),
                ("kind", models.CharField(max_length=30)),
                ("whole", models.BooleanField()),
                ("options", models.JSONField(default=dict)),
                ("notes", models.JSONField(default=list)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=CASCADE, related_name="import_records", to="benchmark.dataset"
                    ),
                ),
            ],
            options={"ordering": ["id"]},
        ),
        migrations.CreateModel(
            "Overlap",
            [
                row_id(),
                ("images", models.PositiveIntegerField()),
                ("pairs", models.PositiveIntegerField()),
                ("handed_out", models.PositiveIntegerField()),
                ("protocol", models.ForeignKey(on_delete=CASCADE, related_name="+", to="benchmark.protocol")),
                ("other", models.ForeignKey(on_delete=CASCADE, related_name="+", to="benchmark.protocol")),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("protocol", "other"), name="one_overlap_per_pair")
                ]
            },
        ),
        migrations.AddField(
            "protocol",
            "imported",
            models.ForeignKey(
                null=True, on_delete=RESTRICT, related_name="protocols", to="benchmark.importrecord"
            ),
        ),
        migrations.AddField(
            "protocol", "part", models.CharField(default="", max_length=50), preserve_default=False
        ),
        migrations.AddField("protocol", "file_names", models.JSONField(default=list)),
        migrations.RunPython(make_records),
        migrations.AlterField(
            "protocol",
            "imported",
            models.ForeignKey(on_delete=RESTRICT, related_name="protocols", to="benchmark.importrecord"),
        ),
        # Each protocol's latest version names the kit too.
        *(migrations.RemoveField("dataset", name) for name in ("import_options", "import_notes", "kit_file")),
        migrations.AddField(
            "phase",
            "title",
            models.CharField(
                blank=True,
                db_default="",
                default="",
                max_length=120,
                validators=[benchmark.validators.plain_text],
            ),
        ),
        migrations.AddField(
            "phase",
            "feedback",
            models.CharField(
                choices=[
                    ("public", "The value on the public split, with a board"),
                    ("none", "None: only whether the file was taken"),
                ],
                db_default="public",
                default="public",
                max_length=10,
                verbose_name="feedback before the reveal",
            ),
        ),
        migrations.AlterField(
            "phase", "slug", models.SlugField(help_text="Its name in addresses, such as final.")
        ),
        migrations.AlterField(
            "phase",
            "opens_at",
            models.DateTimeField(blank=True, help_text="Its lists are held back until then.", null=True),
        ),
        migrations.AlterField(
            "phase",
            "closes_at",
            models.DateTimeField(blank=True, help_text="The close freezes each team's entries.", null=True),
        ),
    ]
