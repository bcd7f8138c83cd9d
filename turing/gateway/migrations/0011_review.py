from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("gateway", "0010_stored_files"),
    ]

    operations = [
        migrations.AddField(
            model_name="key",
            name="review",
            field=models.BooleanField(
                default=False,
                help_text="Its prompts and answers are kept from now on, for its team's reviewers to read. Switching this off, or moving to another team, closes those for good.",
                verbose_name="open to review",
            ),
        ),
        migrations.AddField(
            model_name="key",
            name="review_id",
            field=models.UUIDField(editable=False, null=True),
        ),
    ]
