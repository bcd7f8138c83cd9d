import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0009_first_revisions"),
    ]

    operations = [
        migrations.CreateModel(
            name="SearchEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("stale", models.BooleanField(default=True)),
                ("terms", models.TextField(default="")),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="agents.conversation",
                    ),
                ),
                (
                    "turn",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="agents.turn",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "search entries",
                "default_permissions": (),
                "indexes": [
                    models.Index(
                        condition=models.Q(("stale", True)),
                        fields=["id"],
                        name="stale_search_entries",
                    )
                ],
            },
        ),
    ]
