"""Database checks and look-ups that commands share."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager

from django.apps import apps
from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from django.core.management.sql import emit_post_migrate_signal
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor

START_LOCK = int.from_bytes(b"turing")


def require_database() -> None:
    try:
        connection.ensure_connection()
    except DatabaseError as error:
        fix = "TURING_DATA_DIR" if connection.vendor == "sqlite" else "DATABASE_URL and its server"
        name = connection.settings_dict["NAME"]
        raise CommandError(f"Cannot open the database {name}. Check {fix}.\n{error}") from error


def require_schema() -> None:
    require_database()
    if _needs_migrating():
        raise CommandError(
            f"The database {connection.settings_dict['NAME']} is new or out of date. Run `turing "
            "migrate`, or set TURING_DATA_DIR or DATABASE_URL as the server has them."
        )


def migrate() -> None:
    """Bring the tables, the permissions and the roles up to date."""
    if _needs_migrating():
        call_command("migrate", verbosity=0, interactive=False)
    else:
        # All that the command would do, without its building every model anew first.
        emit_post_migrate_signal(0, False, connection.alias, apps=apps, plan=[])


def _needs_migrating() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


@contextmanager
def startup_lock() -> Iterator[None]:
    """Hold off the other servers that are starting on this database."""
    with (settings.DATA_DIR / "start.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        require_database()
        try:
            if connection.vendor == "postgresql":
                with connection.cursor() as cursor:
                    cursor.execute("SELECT pg_advisory_lock(%s)", [START_LOCK])
            yield
        finally:
            connection.close()  # which also frees PostgreSQL's lock


def user_named(name: str, *, active: bool = False) -> User:
    user = User.objects.filter(username=name).first()
    if user is None or (active and not user.is_active):
        raise CommandError(f"No {'active ' * active}user is named {name}.")
    return user
