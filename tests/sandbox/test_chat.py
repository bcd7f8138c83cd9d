import base64
import io
import os
import uuid
import zipfile
from pathlib import Path

import pytest
from django.core.files.storage import storages

from agents.tools.sandbox import selftest
from agents.tools.sandbox.jobs import clear_workspaces
from agents.tools.sandbox.workspace import folder_of
from tests.support.chat import dialect, talk_on
from tests.support.recordings import recording

CLAUDE = dialect("anthropic")
DONE = CLAUDE.says("Done", stream=False)
IN_SANDBOX = ["anthropic-bash", "anthropic-text-editor", "turing-code-interpreter"]


def calls(name, **arguments):
    return CLAUDE.calls((f"c{uuid.uuid4().hex}", name, arguments), stream=False)


@pytest.fixture
def talk_with(api, provider):
    yield lambda *keys: talk_on(api, "anthropic", provider, gates=keys, picks=keys)
    for body in provider.bodies:
        CLAUDE.check(body)


def test_python_reads_an_attachment_and_returns_a_plot(sandbox, talk_with, provider, api):
    code = (
        "import matplotlib.pyplot as plt\nsales = [int(n) for n in open('sales.csv')]\n"
        "plt.plot(sales); plt.show(); sum(sales)"
    )
    provider.answer(calls("run_python", code=code), DONE)
    talk = talk_with("turing-code-interpreter")
    upload = {"name": "sales.csv", "data": base64.b64encode(b"40\n2\n").decode()}
    reply = talk.say(attachments=[upload])
    assert "\n42\n" in reply["toolCalls"][0]["result"]
    [plot] = reply["files"]
    assert api.get(plot["url"]).content.startswith(b"\x89PNG")
    [result] = provider.bodies[1]["messages"][-1]["content"]
    assert "image" in [block["type"] for block in result["content"]]

    provider.answer(calls("run_python", code="import os; sorted(os.listdir())"), DONE)
    assert talk.say()["toolCalls"][0]["result"] == "['plot-1.png', 'sales.csv']"


def test_the_recorded_bash_call_runs(sandbox, talk_with, provider):
    [recorded] = recording("anthropic", "lingua-bash-tool")
    provider.answer(recorded.answer, DONE)
    reply = talk_with("anthropic-bash").say("Run Python")
    assert provider.bodies[0]["tools"][0].items() >= recorded.request["body"]["tools"][0].items()
    assert reply["toolCalls"][0]["function"] == "bash"
    assert CLAUDE.tool_results(provider.bodies[1]) == ["[No output]"]


def test_a_file_from_the_editor_is_there_in_the_next_turn(sandbox, talk_with, provider, api):
    editor = "str_replace_based_edit_tool"
    provider.answer(calls(editor, command="create", path="/workspace/a.sh", file_text="id -un"))
    provider.answer(DONE, calls("bash", command="sh a.sh"), calls(editor, command="create"), DONE)
    talk = talk_with("anthropic-text-editor", "anthropic-bash")
    assert api.get(talk.say()["files"][0]["url"]).text == "id -un"
    ran, malformed = talk.say()["toolCalls"]
    assert ran["result"] == "user"
    assert malformed["isError"]
    assert "required" in malformed["result"]


def test_the_recorded_memory_call_finds_an_earlier_conversations_note(talk_with, provider):
    note = calls("memory", command="create", path="/memories/home.md", file_text="Mexico City")
    provider.answer(note, DONE, *(e.answer for e in recording("anthropic", "memory-tool")))
    talk = talk_with("anthropic-memory")
    talk.say("I live in Mexico City.")
    talk.conversation_id = None
    assert "Mexico City" in talk.say("Where do I live?")["text"]
    assert "/memories/home.md\t11 bytes" in CLAUDE.tool_results(provider.bodies[3])[0]


def test_a_workspace_lasts_as_long_as_its_conversation(sandbox, talk_with, provider, api):
    provider.answer(calls("bash", command="touch a"), DONE)
    conversation = talk_with("anthropic-bash").say()["conversationId"]
    names = map(folder_of, (conversation, "an old turn", "a running turn"))
    saved, idle, busy = (Path(storages["workspaces"].path(name)) for name in names)
    for folder in (idle, busy):
        folder.mkdir()
        (folder / "known").touch()
    for file in (*saved.iterdir(), *idle.iterdir()):
        os.utime(file, (0, 0))
    assert clear_workspaces(None) == {"workspaces": 1}
    assert [folder.exists() for folder in (saved, idle, busy)] == [True, False, True]
    assert api.delete(f"/api/conversation/{conversation}").status_code == 204
    assert not saved.exists()


@pytest.fixture
def untested():
    def forget():
        selftest.sandbox_obstacle.cache_clear()
        selftest.python_obstacle.cache_clear()

    forget()
    yield
    forget()


@pytest.mark.parametrize("bwrap", [None, "/bin/false"], ids=["missing", "refused"])
def test_without_a_sandbox_nothing_runs(
    untested, talk_with, provider, monkeypatch, tmp_path, bwrap
):
    monkeypatch.setattr("agents.tools.sandbox.run.shutil.which", lambda name: bwrap)
    provider.answer(calls("bash", command=f"touch {tmp_path}/ran"), DONE)
    reply = talk_with(*IN_SANDBOX).say()
    verdicts = {v["key"]: v["reason"] for v in reply["degraded"] if "deployment.md" in v["fix"]}
    assert verdicts == dict.fromkeys(IN_SANDBOX, "executor_unavailable")
    assert reply["toolCalls"][0]["isError"]
    assert not (tmp_path / "ran").exists()


def test_a_python_that_does_not_start_is_named(sandbox, untested, settings):
    settings.SANDBOX_PYTHON = "/nowhere/bin/python"
    assert "/nowhere/bin/python" in selftest.python_obstacle().message
    assert selftest.sandbox_obstacle() is None


def test_python_opens_an_attachment_that_no_model_can_read(sandbox, talk_with, provider):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr("note.txt", "Low tide")
    code = "import zipfile; zipfile.ZipFile('a.zip').read('note.txt')"
    provider.answer(calls("run_python", code=code), DONE)
    upload = {"name": "a.zip", "data": base64.b64encode(archive.getvalue()).decode()}
    reply = talk_with("turing-code-interpreter").say(attachments=[upload])
    assert (reply["degraded"], "Low tide" in reply["toolCalls"][0]["result"]) == ([], True)
