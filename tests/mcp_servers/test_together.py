import pytest

from tests.knowledge.conftest import Base
from tests.support.chat import dialect, http_tool, talk_on
from tests.support.provider import Answer

SEARCHES = {
    "anthropic": "anthropic-web-search",
    "openai-responses": "openai-web-search",
    "gemini": "gemini-google-search",
}


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("wire", SEARCHES)
def test_one_turn_uses_a_native_tool_a_knowledge_base_an_http_tool_and_an_mcp_server(
    api, provider, servers, host, wire, stream
):
    d, search = dialect(wire), SEARCHES[wire]
    base, endpoint = Base(api), servers().answer(Answer({"berth": "seven"}))
    base.add("ferry.md", b"The ferry leaves at nine.")
    server = api.post("/api/mcp-server", json={"title": "Shop", "url": host().url}).json()
    talk = talk_on(
        api,
        wire,
        provider,
        stream=stream,
        gates=[search],
        picks=[search],
        tools=[http_tool(endpoint)],
    )
    attached = {"knowledgeBaseIds": [base.id], "mcpServerIds": [server["id"]]}
    assert api.patch(f"/api/agent/{talk.agent.pk}", json=attached).status_code == 200
    calls = [
        ("a", "search_knowledge_harbour", {"query": "ferry"}),
        ("b", "lookup", {"q": "ferry"}),
        ("c", "add", {"a": 4000, "b": 321}),
    ]
    provider.answer(d.calls(*calls, stream=stream, searched=True), d.says("Done", stream=stream))
    reply = talk.say()

    assert (reply["finishReason"], reply["degraded"]) == ("stop", [])
    assert [call["function"] for call in reply["toolCalls"] if call["byProvider"]] == ["web_search"]
    assert not any(call["isError"] for call in reply["toolCalls"])
    for body in provider.bodies:
        d.check(body)
    passage, berth, total = map(str, d.tool_results(provider.bodies[1]))
    assert ("leaves at nine" in passage, "seven" in berth, "4321" in total) == (True, True, True)
