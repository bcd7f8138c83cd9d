from django.db import migrations


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("agents", "0007_feedback"),
    ]

    operations = [
        migrations.CreateModel(
            name="ReviewedConversation",
            fields=[],
            options={
                "verbose_name": "conversation under review",
                "verbose_name_plural": "conversations under review",
                "proxy": True,
                "default_permissions": ("view",),
                "indexes": [],
                "constraints": [],
            },
            bases=("agents.conversation",),
        ),
    ]
