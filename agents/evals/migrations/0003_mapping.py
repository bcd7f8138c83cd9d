from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("evals", "0002_pending_and_baselines")]

    operations = [
        migrations.AddField(
            "evalrun", "input_template", models.TextField(default=""), preserve_default=False
        ),
        migrations.AddField(
            "evalrun", "expected_column", models.CharField(blank=True, max_length=200)
        ),
    ]
