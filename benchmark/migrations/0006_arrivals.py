from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("benchmark", "0005_suites")]

    operations = [
        migrations.CreateModel(
            name="Arrival",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("started_at", models.DateTimeField()),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=models.CASCADE, related_name="arrivals", to="benchmark.dataset"
                    ),
                ),
            ],
        )
    ]
