from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("billing", "0003_move_admin_keys")]

    operations = [
        migrations.AlterField(
            model_name="vendoraccount",
            name="provider_account",
            field=models.OneToOneField(
                help_text="Its admin key reads the reports, and its instances are always covered.",
                limit_choices_to={"vendor__in": ["openai", "anthropic"]},
                on_delete=models.PROTECT,
                related_name="+",
                to="llm_instances.provideraccount",
            ),
        ),
        migrations.RemoveField(model_name="vendoraccount", name="admin_key"),
        migrations.RemoveField(model_name="vendoraccount", name="url"),
        migrations.RemoveField(model_name="vendoraccount", name="vendor"),
    ]
