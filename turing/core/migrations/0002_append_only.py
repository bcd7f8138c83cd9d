from django.db import migrations

from turing.core.audit import triggers


class Migration(migrations.Migration):
    dependencies = [("core", "0001_initial")]

    operations = [
        migrations.RunPython(
            lambda apps, editor: triggers.add(editor.connection),
            lambda apps, editor: triggers.remove(editor.connection),
        )
    ]
