"""These commands never migrate: a mistyped setting must not start a second install."""

from django.core.management import CommandError
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from turing.management.database import require_database


def require_schema() -> None:
    require_database()
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        raise CommandError(
            f"The database {connection.settings_dict['NAME']} is new or out of date. Run `turing "
            "migrate`, or set TURING_DATA_DIR or DATABASE_URL as the server has them."
        )
