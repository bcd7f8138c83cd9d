import shutil
from pathlib import Path

from django.core.management import call_command

from capabilities.verdicts import Reason, Status
from turing.reference.tables import PAGES

DOCS = Path(__file__).parents[2] / "docs"


def test_the_generated_tables_are_current(tmp_path):
    for name in (*PAGES, "evidence.toml"):
        shutil.copy(DOCS / name, tmp_path)
    call_command("docs", tmp_path)
    for name in PAGES:
        assert (DOCS / name).read_text() == (tmp_path / name).read_text(), "Run `turing docs`."


def test_every_status_and_reason_is_explained():
    page = (DOCS / "capabilities.md").read_text()
    assert [code for code in (*Status, *Reason) if f"| `{code}` |" not in page] == []
