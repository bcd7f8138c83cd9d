"""What providers' own tools make, as recorded, all the way to the client."""

import json

import pytest

from tests.support.chat import Talk, dialect, instance_on, talk_on
from tests.support.live import make_agent
from tests.support.recordings import recording

GPT = dialect("openai-responses")
MCP = {"openai-mcp": {"serverUrl": "https://mcp.example.com", "serverLabel": "docs"}}


def test_a_paused_turn_is_continued_and_its_citations_point_into_the_whole_text(api, provider):
    provider.answer(*(e.answer for e in recording("anthropic", "pause-turn-web-search-streaming")))
    key = "anthropic-web-search"
    talk = talk_on(api, "anthropic", provider, stream=True, gates=[key], picks=[key])
    reply = talk.say()

    *_, paused = provider.bodies[1]["messages"]
    assert (reply["finishReason"], paused["role"]) == ("stop", "assistant")
    blocks, cited = {}, []
    for line in (
        recording("anthropic", "pause-turn-web-search-streaming")[1].response["body"].split("\n")
    ):
        if line.startswith("data:") and "delta" in (event := json.loads(line[5:])):
            blocks[event.get("index")] = blocks.get(event.get("index"), "") + event["delta"].get(
                "text", ""
            )
            cited += [event["index"]] if "citation" in event["delta"] else []
    spans = [reply["text"][c["start"] : c["end"]] for c in reply["citations"]]
    assert cited and spans[-len(cited) :] == [blocks[index] for index in cited]
    assert talk.of_type("citation") == reply["citations"]
    assert all(call["result"] is not None for call in reply["toolCalls"])


def test_a_generated_image_is_stored_for_its_owner(api, provider, client_for, make_user):
    provider.answer(recording("openai-responses", "image-generation-jpeg")[0].answer)
    key = "openai-image-generation"
    [file] = talk_on(api, "openai-responses", provider, gates=[key], picks=[key]).say()["files"]

    image = api.get(file["url"])
    assert (image.headers["content-type"], image.content[:3]) == ("image/jpeg", b"\xff\xd8\xff")
    assert client_for(make_user("author")).get(file["url"]).status_code == 404


@pytest.mark.parametrize("answer", ["approve", "deny", "ignore"])
def test_a_remote_mcp_call_waits_for_a_person(api, provider, answer):
    provider.answer(recording("openai-responses", "mcp-tool-approval")[0].answer)
    provider.answer(GPT.says("Done", stream=False))
    talk = talk_on(api, "openai-responses", provider, gates=MCP, picks=MCP)
    waiting = talk.say()
    assert waiting["finishReason"] == "approval"
    call_id = waiting["approvals"][0]["callId"]
    assert talk.say("", approvals=[{"callId": "other", "approved": True}])["status"] == 400

    if answer == "ignore":
        reply = talk.say("Something else")
    else:
        reply = talk.say("", approvals=[{"callId": call_id, "approved": answer == "approve"}])
    assert reply["text"] == "Done"
    GPT.check(provider.bodies[1])
    [sent] = [i for i in provider.bodies[1]["input"] if i.get("type") == "mcp_approval_response"]
    assert (sent["approval_request_id"], sent["approve"]) == (call_id, answer == "approve")


@pytest.mark.parametrize("wire", ["openai-responses", "openai-chat", "gemini", "bedrock-converse"])
def test_a_conversation_changes_vendor_and_comes_back(api, servers, wire):
    recorded = recording("anthropic", "thinking-part-redacted-5a")[0]
    [redacted] = [b for b in recorded.response["body"]["content"] if "data" in b]
    home = servers().answer(recorded.answer, dialect("anthropic").says("Back", stream=False))
    away = servers().answer(dialect(wire).says("Abroad", stream=False))
    claude, other = instance_on("anthropic", home), instance_on(wire, away)
    talk = Talk(api, make_agent(claude, other))
    for instance in (claude, other, claude):
        assert talk.say(llmInstanceId=str(instance.pk))["llmInstanceId"] == str(instance.pk)

    dialect(wire).check(away.bodies[0])
    assert redacted["data"] not in json.dumps(away.bodies)
    assert redacted in home.bodies[1]["messages"][1]["content"]
    assert "Abroad" in json.dumps(home.bodies[1])


def test_a_prefix_that_keeps_changing_is_warned_of(api, provider):
    provider.default = dialect("anthropic").says("Hi", stream=False)
    talk = talk_on(api, "anthropic", provider, request_options_json={"prompt-caching": True})
    warned = []
    for prompt in "aabcdd":
        api.patch(f"/api/agent/{talk.agent.pk}", json={"systemPrompt": prompt}).raise_for_status()
        warned.append("prompt-caching" in [lost["key"] for lost in talk.say()["degraded"]])
    assert warned == [False, False, False, False, True, False]


@pytest.mark.parametrize("text", ['{"n": 1}', '{"n": "one"}', "one"])
def test_structured_output_is_checked_against_its_schema(api, provider, stream, text):
    provider.answer(GPT.says(text, stream=stream))
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
    options = {"structured-outputs": {"schema": schema}}
    reply = talk_on(
        api, "openai-responses", provider, stream=stream, request_options_json=options
    ).say()
    if "1" in text:
        assert reply["details"]["output"] == {"n": 1}
    else:
        assert reply["code"] == "invalid_output"
