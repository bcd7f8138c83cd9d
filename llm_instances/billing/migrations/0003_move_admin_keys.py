"""Each import's vendor, URL and admin key become a provider account, with the import's own id."""

from typing import Any

from django.db import migrations


def move(apps: Any, schema_editor: Any) -> None:
    alias = schema_editor.connection.alias
    imports = apps.get_model("billing", "VendorAccount").objects.using(alias)
    accounts = apps.get_model("llm_instances", "ProviderAccount").objects.using(alias)
    for row in imports.values("id", "title", "slug", "vendor", "url"):
        accounts.create(**row)
        its = imports.filter(pk=row["id"])
        # Copied as ciphertext, so that it needs no encryption key.
        accounts.filter(pk=row["id"]).update(admin_key=its.values("admin_key")[:1])
        its.update(provider_account=row["id"])


class Migration(migrations.Migration):
    dependencies = [("billing", "0002_provider_account")]

    operations = [migrations.RunPython(move)]
