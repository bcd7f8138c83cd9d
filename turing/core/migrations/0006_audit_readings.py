from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0005_default_team"),
    ]

    operations = [
        migrations.AlterField(
            model_name="auditentry",
            name="action",
            field=models.CharField(
                choices=[
                    ("created", "Created"),
                    ("changed", "Changed"),
                    ("deleted", "Deleted"),
                    ("read", "Read"),
                ],
                max_length=10,
            ),
        ),
    ]
