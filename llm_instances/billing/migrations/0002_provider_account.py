from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("billing", "0001_initial"), ("llm_instances", "0003_provider_accounts")]

    operations = [
        migrations.AddField(
            model_name="vendoraccount",
            name="provider_account",
            field=models.OneToOneField(
                help_text="Its admin key reads the reports, and its instances are always covered.",
                limit_choices_to={"vendor__in": ["openai", "anthropic"]},
                null=True,
                on_delete=models.PROTECT,
                related_name="+",
                to="llm_instances.provideraccount",
            ),
        ),
    ]
