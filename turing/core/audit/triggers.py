"""The database's own refusal to alter the audit log.

SQLite drops a table's triggers when a migration rebuilds it, so such a migration ends with `add`.
"""

from django.db.backends.base.base import BaseDatabaseWrapper

from turing.core.models.audit_entry import APPEND_ONLY

TABLE = "core_auditentry"

_ADD = {
    "sqlite": [
        f"CREATE TRIGGER audit_refuses_{verb} BEFORE {verb} ON {TABLE} "
        f"BEGIN SELECT RAISE(ABORT, '{APPEND_ONLY}'); END"
        for verb in ("update", "delete")
    ],
    "postgresql": [
        "CREATE FUNCTION audit_refuse() RETURNS trigger LANGUAGE plpgsql "
        f"AS $$ BEGIN RAISE '{APPEND_ONLY}'; END $$",
        f"CREATE TRIGGER audit_refuses BEFORE UPDATE OR DELETE OR TRUNCATE ON {TABLE} "
        "EXECUTE FUNCTION audit_refuse()",
    ],
}
_REMOVE = {
    "sqlite": ["DROP TRIGGER audit_refuses_update", "DROP TRIGGER audit_refuses_delete"],
    "postgresql": [f"DROP TRIGGER audit_refuses ON {TABLE}", "DROP FUNCTION audit_refuse"],
}


def add(connection: BaseDatabaseWrapper) -> None:
    _run(connection, _ADD)


def remove(connection: BaseDatabaseWrapper) -> None:
    _run(connection, _REMOVE)


def _run(connection: BaseDatabaseWrapper, statements: dict[str, list[str]]) -> None:
    with connection.cursor() as cursor:
        for statement in statements[connection.vendor]:
            cursor.execute(statement)
