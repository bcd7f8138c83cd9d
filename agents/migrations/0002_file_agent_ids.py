from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="storedfile",
            name="agent_ids",
            field=models.JSONField(null=True),
        ),
    ]
