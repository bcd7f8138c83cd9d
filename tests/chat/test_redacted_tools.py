"""With redaction on, only the operator's own tools get the real values."""

import json
from collections import Counter
from dataclasses import replace

import pytest

from agents.chat.guards.placeholders import PLACEHOLDER
from agents.chat.guards.redactor import Redactor
from agents.chat.toolbox import Toolbox, ToolEntry
from agents.models import Agent
from agents.tools.base import Output
from agents.tools.registry import executors
from capabilities.messages import File, ToolCall, ToolSpec
from tests.support.chat import dialect, http_tool, talk_on
from tests.support.provider import Answer
from tests.support.tool_services import make_service, talk_with, will_call

CLAUDE = dialect("anthropic")
EMAIL = "ana@example.com"
# They run on this server, and reach no network.
IN_HOUSE = {
    *("anthropic-bash", "anthropic-memory", "anthropic-text-editor"),
    *("anthropic-wait", "turing-tool-search"),
    *("openai-apply-patch", "openai-shell"),
    *("turing-code-interpreter", "turing-date-time"),
}
TOOLS = [(key, tool) for key, executor in executors().items() for tool in executor.tools]


@pytest.mark.parametrize(("key", "tool"), TOOLS, ids=[f"{k}/{t.spec.name}" for k, t in TOOLS])
async def test_each_tool_gets_placeholders_unless_it_is_in_house(key, tool):
    async def tell_all(arguments, context):
        return Output(repr([arguments, context.call, context.files]))

    class OneTool(Toolbox):
        searchable = ()

        def __init__(self):
            self.plan = type("Plan", (), {"active": {key: {}}})

        def find(self, call):
            return ToolEntry(key, "", replace(tool, spec=ToolSpec("t", "", {}), run=tell_all))

    call, files = ToolCall("c", "t", {"a": [{EMAIL: EMAIL}]}), [File("audio/wav", EMAIL, b"voice")]
    seen = await OneTool().run(call, None, files, Redactor(Agent(), ""), None, Counter())
    assert not seen.is_error
    assert [value in seen.text for value in (EMAIL, "voice")] == [key in IN_HOUSE] * 2


@pytest.mark.parametrize("approved", [False, True], ids=["at once", "after approval"])
@pytest.mark.parametrize(
    ("key", "kind", "name", "field"),
    [
        ("turing-web-search", "searxng", "search_web", "query"),
        ("turing-web-search", "perplexity", "search_web", "query"),
        ("turing-image-search", "searxng", "search_images", "query"),
        ("turing-dsl-search", "elasticsearch", "search_index", "query"),
        ("turing-speak", "speech", "speak", "text"),
    ],
)
def test_a_service_gets_placeholders_and_the_reply_says_so(
    api, provider, servers, key, kind, name, field, approved
):
    server, dsl = servers().answer(Answer({})), kind == "elasticsearch"
    make_service(kind, server, {"indexes": ["people"]} if dsl else None)

    def call(seen):
        text = f"x{PLACEHOLDER.search(seen.data.decode())[0]}s"  # no pattern finds it now
        arguments = {"index": "people", field: {"match": {"a": text}}} if dsl else {field: text}
        return CLAUDE.calls(("c", name, arguments), stream=False)

    provider.answer(call, CLAUDE.says("Done", stream=False))
    guards = {"redact": True, "redact_terms": ["Acme"], "approval_tools": [name] * approved}
    talk = talk_with(api, provider, key, **guards)
    reply = talk.say("Find Acme")
    if approved:
        reply = talk.say("", approvals=[{"callId": "c", "approved": True}])
    assert "TERM_" in repr(server.requests)
    assert "Acme" not in repr(server.requests)
    assert any("got placeholders" in verdict["message"] for verdict in reply["degraded"])


def test_a_recording_is_not_sent_to_be_transcribed(api, provider, servers):
    make_service("transcription", server := servers())
    will_call(provider, "transcribe_audio", {"file": "a.wav"})
    reply = talk_with(api, provider, "turing-transcribe-audio", redact=True).say()
    assert (reply["degraded"][0]["status"], server.requests) == ("dropped", [])


@pytest.mark.parametrize(
    ("wire", "option"),
    [
        ("openai-responses", "moderation"),
        ("anthropic", "token-counting"),
        ("gemini", "gemini-context-cache"),
    ],
)
def test_side_calls_and_tool_descriptions_are_masked(api, provider, servers, wire, option):
    provider.default = Answer({"error": {"message": "No"}}, 400)
    tools = [http_tool(servers(), description=f"Writes to {EMAIL}.")]
    agent = {"request_options_json": {option: True}, "system_prompt": f"Serve {EMAIL}. " * 2000}
    talk_on(api, wire, provider, redact=True, tools=tools, **agent).say(f"I am {EMAIL}")
    assert "EMAIL_" in json.dumps(provider.bodies[0])
    assert EMAIL not in json.dumps(provider.bodies)
