"""Moves times and quotas from protocols into phases, and gives each truth version its protocol."""

from typing import Any

import django.db.models.deletion
from django.db import migrations, models

RULES = ("opens_at", "closes_at", "daily_limit", "total_limit")
CASCADE, RESTRICT = django.db.models.deletion.CASCADE, django.db.models.deletion.RESTRICT


def make_phases(apps: Any, editor: Any) -> None:
    """A dataset's protocols share a phase where their rules are the same."""
    for dataset in apps.get_model("benchmark", "Dataset").objects.all():
        groups: dict[object, list[Any]] = {}
        for protocol in dataset.protocols.order_by("id"):
            rules = (*(getattr(protocol, name) for name in RULES), bool(protocol.revealed_at))
            groups.setdefault(rules, []).append(protocol)
        for protocols in groups.values():
            first = protocols[0]
            phase = dataset.phases.create(
                slug="main" if len(groups) == 1 else first.slug,
                **{name: getattr(first, name) for name in (*RULES, "revealed_at")},
            )
            phase.protocols.set(protocols)


def give_versions_their_protocols(apps: Any, editor: Any) -> None:
    versions = apps.get_model("benchmark", "TruthVersion").objects
    for protocol in apps.get_model("benchmark", "Protocol").objects.select_related("dataset"):
        line, version = [protocol.next_truth_id], protocol.truth
        while version:
            line.append(version.id)
            version = version.replaces
        # A correction that another overtook is off the line, but starts from it.
        versions.filter(models.Q(id__in=line) | models.Q(replaces__in=line)).update(protocol=protocol)
        latest = versions.filter(id=protocol.next_truth_id or protocol.truth_id)
        latest.update(materials=protocol.materials, kit_file=protocol.dataset.kit_file)
    versions.update(replaces=None)
    # What deleted drafts left behind.
    versions.filter(protocol=None).delete()
    if editor.connection.vendor == "postgresql":
        # A table cannot be altered while checks of its rows are pending.
        editor.execute("SET CONSTRAINTS ALL IMMEDIATE")


class Migration(migrations.Migration):
    dependencies = [("benchmark", "0003_invitations_and_sent_forms")]

    operations = [
        migrations.CreateModel(
            name="Phase",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("slug", models.SlugField()),
                ("opens_at", models.DateTimeField(blank=True, null=True)),
                ("closes_at", models.DateTimeField(blank=True, null=True)),
                ("revealed_at", models.DateTimeField(blank=True, null=True)),
                (
                    "daily_limit",
                    models.PositiveIntegerField(default=5, verbose_name="submissions per team in 24 hours"),
                ),
                (
                    "total_limit",
                    models.PositiveIntegerField(default=50, verbose_name="submissions per team in all"),
                ),
                (
                    "dataset",
                    models.ForeignKey(on_delete=CASCADE, related_name="phases", to="benchmark.dataset"),
                ),
            ],
            options={
                "ordering": ["id"],
                "constraints": [
                    models.UniqueConstraint(fields=("dataset", "slug"), name="phase_slug_is_unique")
                ],
            },
        ),
        migrations.AddField(
            "protocol",
            "phase",
            models.ForeignKey(null=True, on_delete=RESTRICT, related_name="protocols", to="benchmark.phase"),
        ),
        migrations.AddField(
            "truthversion",
            "protocol",
            models.ForeignKey(null=True, on_delete=CASCADE, related_name="versions", to="benchmark.protocol"),
        ),
        migrations.AddField("truthversion", "materials", models.JSONField(null=True)),
        migrations.AddField("truthversion", "kit_file", models.CharField(blank=True, max_length=200)),
        migrations.RunPython(make_phases),
        migrations.RunPython(give_versions_their_protocols),
        migrations.AlterField(
            "protocol",
            "phase",
            models.ForeignKey(on_delete=RESTRICT, related_name="protocols", to="benchmark.phase"),
        ),
        migrations.AlterField(
            "protocol",
            "truth",
            models.ForeignKey(on_delete=RESTRICT, related_name="+", to="benchmark.truthversion"),
        ),
        migrations.AlterField(
            "protocol",
            "next_truth",
            models.ForeignKey(
                blank=True, null=True, on_delete=RESTRICT, related_name="+", to="benchmark.truthversion"
            ),
        ),
        migrations.AlterField(
            "protocol",
            "contest_truth",
            models.ForeignKey(null=True, on_delete=RESTRICT, related_name="+", to="benchmark.truthversion"),
        ),
        migrations.RemoveField("truthversion", "replaces"),
        *(migrations.RemoveField("protocol", name) for name in (*RULES, "revealed_at")),
    ]
