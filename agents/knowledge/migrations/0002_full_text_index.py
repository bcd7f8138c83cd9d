"""Each database's own full-text index over `Passage.terms`.

SQLite drops these triggers when a migration remakes the table, which must then create them again.
"""

from typing import Any

from django.db import migrations

CREATE = {
    "sqlite": [
        "CREATE VIRTUAL TABLE knowledge_index USING fts5(terms, content=knowledge_passage,"
        " content_rowid=id, tokenize=ascii, detail=none, columnsize=0)",
        "CREATE TRIGGER knowledge_index_add AFTER INSERT ON knowledge_passage BEGIN"
        " INSERT INTO knowledge_index (rowid, terms) VALUES (new.id, new.terms); END",
        "CREATE TRIGGER knowledge_index_remove AFTER DELETE ON knowledge_passage BEGIN"
        " INSERT INTO knowledge_index (knowledge_index, rowid, terms)"
        " VALUES ('delete', old.id, old.terms); END",
    ],
    "postgresql": [
        # Every search reads the whole list of pending entries, so it is kept short.
        "CREATE INDEX knowledge_index ON knowledge_passage"
        " USING gin (array_to_tsvector(string_to_array(terms, ' ')))"
        " WITH (gin_pending_list_limit = 512)"
    ],
}
DROP = {
    "sqlite": [
        "DROP TRIGGER knowledge_index_add",
        "DROP TRIGGER knowledge_index_remove",
        "DROP TABLE knowledge_index",
    ],
    "postgresql": ["DROP INDEX knowledge_index"],
}


def running(statements: dict[str, list[str]]) -> Any:
    def run(apps: Any, editor: Any) -> None:
        for statement in statements[editor.connection.vendor]:
            editor.execute(statement)

    return run


class Migration(migrations.Migration):
    dependencies = [("knowledge", "0001_initial")]
    operations = [migrations.RunPython(running(CREATE), running(DROP))]
