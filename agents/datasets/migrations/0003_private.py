from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("datasets", "0002_notes")]

    operations = [
        migrations.AddField(
            "dataset", "private", models.BooleanField(default=False, editable=False)
        ),
    ]
