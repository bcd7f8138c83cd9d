from typing import Any

from django.db import migrations
from django.db.models import F


def fill(apps: Any, schema_editor: Any) -> None:
    apps.get_model("agents.Agent").objects.update(deciding_team=F("approval_team"))


class Migration(migrations.Migration):
    dependencies = [("agents", "0011_deciding_team")]

    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
