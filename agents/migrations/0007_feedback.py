import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0006_approval_by_a_team"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Feedback",
            fields=[
                (
                    "turn",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="feedback",
                        serialize=False,
                        to="agents.turn",
                    ),
                ),
                (
                    "rating",
                    models.CharField(choices=[("up", "Up"), ("down", "Down")], max_length=4),
                ),
                ("comment", models.TextField(blank=True, max_length=5000)),
                ("updated_at", models.DateTimeField(auto_now=True)),
            ],
            options={
                "verbose_name": "rating",
                "default_permissions": (),
            },
        ),
        migrations.AddField(
            model_name="agent",
            name="review",
            field=models.BooleanField(
                default=False,
                help_text="Its team's reviewers can read the conversations that begin from now on. Switching this off, or moving to another team, closes those for good.",
                verbose_name="open to review",
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="review_id",
            field=models.UUIDField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="conversation",
            name="key_id",
            field=models.CharField(blank=True, default="", editable=False, max_length=36),
        ),
        migrations.AddField(
            model_name="conversation",
            name="review_id",
            field=models.UUIDField(editable=False, null=True),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                condition=models.Q(("review_id__isnull", False)),
                fields=["review_id", "created_at"],
                name="conversations_under_review",
            ),
        ),
    ]
