"""Moves each stored result's slices to rows of their own, and indexes its values for sorting."""

from typing import Any

import django.db.models.deletion
from django.db import migrations, models

from evaluation.results.storing import take_apart


def take_results_apart(apps: Any, editor: Any) -> None:
    results, slices, values = (
        apps.get_model("evaluation", name) for name in ("StoredResult", "StoredSlice", "SortValue")
    )
    for key, primary in list(results.objects.values_list("id", "truth__primary")):
        result = results.objects.defer("series", "sampling_error").get(id=key)
        its_slices, its_values = take_apart(result, primary)
        result.save(update_fields=["details"])
        slices.objects.bulk_create((slices(result_id=key, **row) for row in its_slices), 2000)
        values.objects.bulk_create(values(result_id=key, **row) for row in its_values)
    if editor.connection.vendor == "postgresql":
        # A table cannot be altered while checks of its rows are pending.
        editor.execute("SET CONSTRAINTS ALL IMMEDIATE")


class Migration(migrations.Migration):
    dependencies = [
        ("evaluation", "0006_kept_files_comparisons_imports"),
    ]

    operations = [
        migrations.CreateModel(
            name="SortValue",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("column", models.BigIntegerField()),
                ("value", models.FloatField()),
                (
                    "result",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sort_values",
                        to="evaluation.storedresult",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["column", "value", "result"], name="board_by_value")],
            },
        ),
        migrations.CreateModel(
            name="StoredSlice",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("place", models.PositiveIntegerField()),
                ("column", models.BigIntegerField()),
                ("main_value", models.FloatField(null=True)),
                ("by", models.TextField()),
                ("value", models.TextField()),
                ("trials", models.PositiveIntegerField()),
                ("metrics", models.JSONField()),
                ("counts", models.JSONField()),
                (
                    "result",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="slices",
                        to="evaluation.storedresult",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["result", "place", "trials"], name="slices_in_order"),
                    models.Index(fields=["result", "column"], name="slice_of_a_result"),
                    models.Index(fields=["column", "main_value", "result", "trials"], name="board_by_slice"),
                ],
            },
        ),
        migrations.RunPython(take_results_apart),
    ]
