from datetime import timedelta
from typing import Any

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


def order_members(apps: Any, schema_editor: Any) -> None:
    """Who joined a team when was not recorded. Its namesake counts as first, then the order of entering."""
    entrants = apps.get_model("benchmark", "Entrant").objects
    entrants.update(joined_at=models.F("created_at"))
    for founder in entrants.filter(team__name=models.F("user__username")):
        earlier = entrants.filter(team=founder.team_id, created_at__lte=founder.created_at).exclude(
            id=founder.id
        )
        earlier.update(joined_at=founder.created_at + timedelta(seconds=1))


class Migration(migrations.Migration):
    dependencies = [
        ("benchmark", "0002_rate_limits"),
    ]

    operations = [
        migrations.CreateModel(
            name="SentForm",
            fields=[
                ("digest", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("answer", models.TextField(blank=True)),
                ("saved_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
            ],
        ),
        migrations.AddField(
            model_name="entrant",
            name="joined_at",
            field=models.DateTimeField(default=django.utils.timezone.now),
        ),
        migrations.AddField(
            model_name="entrant",
            name="rulings",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.CreateModel(
            name="Invitation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("invited_by", models.CharField(max_length=150)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="invitations",
                        to="benchmark.dataset",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="invitations",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("dataset", "user"), name="one_invitation_per_user")
                ],
            },
        ),
        migrations.RunPython(order_members, migrations.RunPython.noop),
    ]
