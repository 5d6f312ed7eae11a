from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("evaluation", "0009_declared_fields_and_baselines")]

    operations = [
        migrations.AddField("import", "target", models.JSONField(db_default={}, default=dict)),
        migrations.AddField("import", "challenge", models.TextField(blank=True, db_default="", default="")),
    ]
