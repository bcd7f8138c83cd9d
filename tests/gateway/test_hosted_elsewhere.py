"""A client's code execution and tool search run on another vendor, and come back in its blocks."""

import pytest

from tests.support import gemini_client, messages_client, responses_client
from tests.support.chat import dialect
from tests.support.gateway import both_ways, degraded
from tests.support.live import make_instance
from tests.support.provider import Answer

CLAUDE, GPT = dialect("anthropic"), dialect("openai-responses")
HELLO = {"role": "user", "content": "Hi"}
INTERPRETER = {"type": "code_interpreter", "container": {"type": "auto"}}
SCHEMA = {"type": "object", "properties": {}}
TIDE = {"type": "function", "name": "tide", "parameters": SCHEMA, "defer_loading": True}
NOW = {"type": "function", "name": "now", "parameters": SCHEMA}
DONE = {"type": "text", "text": "Four"}


def claude(provider, *gates):
    return make_instance("anthropic", provider.url, gates, model_name="claude-opus-4-8").slug


def gpt(provider, *gates):
    return make_instance("openai", provider.url, gates, model_name="gpt-5.6-terra").slug


def hosted(name, given, kind, content):
    call = {"type": "server_tool_use", "id": "srvtoolu_1", "name": name, "input": given}
    return [call, {"type": f"{kind}_tool_result", "tool_use_id": "srvtoolu_1", "content": content}]


OUTPUT = {"type": "bash_code_execution_result", "stdout": "4", "stderr": "", "return_code": 0}
RUN = hosted("bash_code_execution", {"command": "expr 2 + 2"}, "bash_code_execution", OUTPUT)
FOUND = {
    "type": "tool_search_tool_search_result",
    "tool_references": [{"type": "tool_reference", "tool_name": "tide"}],
}
SEARCH = hosted("tool_search_tool_bm25", {"query": "tide"}, "tool_search", FOUND)


@both_ways
def test_openais_code_interpreter_runs_on_claude(gateway, provider, stream):
    provider.answer(CLAUDE.reply(*RUN, DONE, stream=stream), CLAUDE.says("Yes", stream=False))
    client, model = gateway.openai(), claude(provider, "anthropic-code-execution")
    said = responses_client.ask(client, model, stream=stream, tools=[INTERPRETER])
    CLAUDE.check(provider.bodies[0])
    assert provider.bodies[0]["tools"][0]["name"] == "code_execution"
    run, _ = said.output
    assert (run["code"], run["outputs"][0]["logs"], said.text) == ("expr 2 + 2", "4", "Four")
    assert not said.degraded

    again = {"input": [HELLO, run, HELLO], "tools": [INTERPRETER]}
    assert degraded(gateway.post("/responses", again | {"model": model})) == []
    provider.answer(GPT.says("Yes", stream=False))
    home = gateway.post("/responses", again | {"model": gpt(provider, "openai-code-interpreter")})
    assert (home.status_code, provider.bodies[-1]["input"]) == (200, [HELLO, HELLO])


@both_ways
def test_geminis_code_execution_runs_on_claude(gateway, provider, stream):
    provider.answer(CLAUDE.reply(*RUN, DONE, stream=stream))
    model = claude(provider, "anthropic-code-execution")
    said = gemini_client.ask(gateway.google(), model, stream=stream, tools=[{"code_execution": {}}])
    code, result, text = said.parts[:3]
    assert code["executable_code"]["code"] == "expr 2 + 2"
    assert result["code_execution_result"]["output"] == "4"
    assert (text["text"], said.degraded) == ("Four", [])


def test_claudes_code_execution_runs_on_gpt(gateway, provider):
    run = {"type": "code_interpreter_call", "id": "ci_1", "code": "2 + 2", "container_id": "c"}
    provider.answer(Answer({"output": [run | {"outputs": [{"type": "logs", "logs": "4"}]}]}))
    tools = [{"type": "code_execution_20260521", "name": "code_execution"}]
    model = gpt(provider, "openai-code-interpreter")
    said = messages_client.ask(gateway.anthropic(), model, tools=tools)
    GPT.check(provider.bodies[0])
    call, result = said.content
    assert (call["input"], result["content"]["stdout"]) == ({"code": "2 + 2"}, "4")
    assert said.degraded == []


@pytest.mark.parametrize(
    ("gates", "container"), [((), {}), (["anthropic-code-execution"], {"file_ids": ["file-1"]})]
)
def test_code_is_dropped_with_a_closed_gate_or_with_files(gateway, provider, gates, container):
    provider.answer(CLAUDE.says("No", stream=False))
    tool = INTERPRETER | {"container": {"type": "auto", **container}}
    body = {"model": claude(provider, *gates), "input": "Hi", "tools": [tool]}
    assert degraded(gateway.post("/responses", body)) == ["code_interpreter_dropped"]
    assert "tools" not in provider.bodies[0]


def deferred(body):
    return [tool["name"] for tool in body["tools"] if tool.get("defer_loading")]


@both_ways
def test_openais_tool_search_runs_on_claude(gateway, provider, stream):
    call = {"type": "tool_use", "id": "toolu_1", "name": "tide", "input": {}}
    provider.answer(CLAUDE.reply(*SEARCH, call, stream=stream), CLAUDE.says("Low", stream=False))
    client, model = gateway.openai(), claude(provider, "anthropic-tool-search")
    tools = [TIDE, NOW, {"type": "tool_search"}]
    said = responses_client.ask(client, model, stream=stream, tools=tools)
    CLAUDE.check(provider.bodies[0])
    assert (deferred(provider.bodies[0]), said.degraded) == (["tide"], [])
    _, found, called = said.output
    assert (found["tools"][0]["name"], called["name"]) == ("tide", "tide")

    result = {"type": "function_call_output", "call_id": called["call_id"], "output": "Low"}
    items = [responses_client.HELLO, *said.output, result]
    assert responses_client.ask(client, model, items, tools=tools).degraded == []
    sent = provider.bodies[1]
    CLAUDE.check(sent)
    # The model either gets its search back, or has the tool without one.
    assert ("tool_references" in str(sent["messages"])) == (deferred(sent) == ["tide"])


@pytest.mark.parametrize("is_open", [True, False])
def test_claudes_tool_search_runs_on_gpt(gateway, provider, is_open):
    search = {"type": "tool_search_call", "id": "ts_1", "execution": "server", "arguments": {}}
    found = {"type": "tool_search_output", "id": "tso_1", "execution": "server", "tools": [TIDE]}
    provider.answer(Answer({"output": [search, found]}))
    tools = [
        {"name": "tide", "input_schema": SCHEMA, "defer_loading": True},
        {"name": "now", "input_schema": SCHEMA},
        {"type": "tool_search_tool_bm25_20251119", "name": "tool_search_tool_bm25"},
    ]
    model = gpt(provider, *["openai-tool-search"] * is_open)
    said = messages_client.ask(gateway.anthropic(), model, tools=tools)
    GPT.check(provider.bodies[0])
    assert deferred(provider.bodies[0]) == ["tide"] * is_open
    assert said.degraded == ["tool_search_dropped"] * (not is_open)
    assert said.content[1]["content"]["tool_references"][0]["tool_name"] == "tide"
