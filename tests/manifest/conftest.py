from io import StringIO

import pytest
from django.core.management import CommandError, call_command


@pytest.fixture
def turing(db, monkeypatch):
    """Runs a command, and gives what it printed."""
    for command in ("apply", "export", "explain"):  # it reads every migration, each time
        monkeypatch.setattr(f"turing.management.commands.{command}.require_schema", lambda: None)

    def run(*arguments):
        call_command(*arguments, stdout=(printed := StringIO()))
        return printed.getvalue()

    return run


@pytest.fixture
def apply(turing, tmp_path):
    def run(text, *options):
        file = tmp_path / "turing.yaml"
        file.write_bytes(text.encode() if isinstance(text, str) else text)
        return turing("apply", str(file), *options)

    return run


@pytest.fixture
def refusal(turing, apply):
    """The error for a file, of which nothing may be left behind."""

    def run(text, *options):
        before = turing("export")
        with pytest.raises(CommandError) as raised:
            apply(text, *options)
        assert turing("export") == before
        return str(raised.value)

    return run
