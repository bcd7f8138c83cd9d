"""Each database's own full-text index over `SearchEntry.terms`.

SQLite drops these triggers when a migration remakes the table, which must then create them again.
"""

from typing import Any

from django.db import migrations

ADD = "INSERT INTO review_index (rowid, terms) VALUES (new.id, new.terms);"
REMOVE = (
    "INSERT INTO review_index (review_index, rowid, terms) VALUES ('delete', old.id, old.terms);"
)
TRIGGERS = {
    "add": ("INSERT", ADD),
    "change": ("UPDATE OF terms", REMOVE + ADD),
    "remove": ("DELETE", REMOVE),
}
CREATE = {
    "sqlite": [
        "CREATE VIRTUAL TABLE review_index USING fts5(terms, content=agents_searchentry,"
        " content_rowid=id, tokenize=ascii, detail=none, columnsize=0)",
        *(
            f"CREATE TRIGGER review_index_{name} AFTER {event} ON agents_searchentry BEGIN {body} END"
            for name, (event, body) in TRIGGERS.items()
        ),
    ],
    "postgresql": [
        # Every search reads the whole list of pending entries, so it is kept short.
        "CREATE INDEX review_index ON agents_searchentry"
        " USING gin (array_to_tsvector(string_to_array(terms, ' ')))"
        " WITH (gin_pending_list_limit = 512)"
    ],
}
DROP = {
    "sqlite": [
        *(f"DROP TRIGGER review_index_{name}" for name in TRIGGERS),
        "DROP TABLE review_index",
    ],
    "postgresql": ["DROP INDEX review_index"],
}


def running(statements: dict[str, list[str]]) -> Any:
    def run(apps: Any, editor: Any) -> None:
        for statement in statements[editor.connection.vendor]:
            editor.execute(statement)

    return run


class Migration(migrations.Migration):
    dependencies = [("agents", "0010_search_entries"), ("review", "0001_initial")]
    operations = [migrations.RunPython(running(CREATE), running(DROP))]
