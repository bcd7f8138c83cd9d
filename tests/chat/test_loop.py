import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from agents.chat import store
from agents.chat.store import dump
from agents.models import Turn
from llm_instances.usage.models import UsageRecord
from tests.support.chat import WIRES, dialect, http_tool, talk_on
from tests.support.live import eventually
from tests.support.provider import Answer, sse

CLAUDE = dialect("anthropic")
SEARCH = {
    "openai-responses": "openai-web-search",
    "anthropic": "anthropic-web-search",
    "gemini": "gemini-google-search",
}


@pytest.mark.parametrize("wire", WIRES)
def test_a_tool_round_and_a_second_turn_are_valid_on_every_wire(api, servers, wire, stream):
    provider, site, d = servers(), servers(), dialect(wire)
    site.answer(Answer("41 degrees"))
    provider.answer(
        d.calls(("c1", "crm.find", {"q": "né🙂"}), stream=stream),
        d.says("It is hot.", stream=stream),
        d.says("You are welcome.", stream=stream),
    )
    talk = talk_on(api, wire, provider, stream=stream, tools=[http_tool(site, "crm.find")])

    reply = talk.say("How hot?")
    assert (reply["text"], reply["finishReason"], reply["degraded"]) == ("It is hot.", "stop", [])
    assert [(c["name"], c["result"]) for c in reply["toolCalls"]] == [("crm.find", "41 degrees")]
    assert site.bodies == [{"q": "né🙂"}]

    assert talk.say("Thanks")["text"] == "You are welcome."
    for body in provider.bodies:
        d.check(body)
    assert "41 degrees" in d.tool_results(provider.bodies[2])[0]
    assert "It is hot." in json.dumps(provider.bodies[2])
    assert UsageRecord.objects.filter(conversation_id=talk.conversation_id).count() == 3


@pytest.mark.parametrize("wire", SEARCH)
def test_one_turn_mixes_a_native_tool_and_an_own_tool(api, provider, wire, stream):
    d, key = dialect(wire), SEARCH[wire]
    provider.answer(
        d.calls(("c1", "get_current_time", {}), stream=stream, searched=True),
        d.says("Done.", stream=stream),
    )
    picks = [key, "turing-date-time"]
    reply = talk_on(api, wire, provider, stream=stream, gates=[key], picks=picks).say()

    assert reply["degraded"] == []
    assert {(c["function"], c["byProvider"]) for c in reply["toolCalls"]} == {
        ("web_search", True),
        ("", False),
    }
    for body in provider.bodies:
        d.check(body)
        assert "search" in json.dumps(body["tools"]).lower()
    [result] = d.tool_results(provider.bodies[1])
    assert "(UTC)" in result


def test_a_closed_gate_is_reported_with_its_fix_and_nothing_is_sent(api, provider, stream):
    provider.answer(CLAUDE.says("From memory.", stream=stream))
    talk = talk_on(api, "anthropic", provider, stream=stream, picks=["anthropic-web-search"])
    [verdict] = talk.say()["degraded"]

    assert (verdict["status"], verdict["reason"]) == ("dropped", "instance_gate_off")
    assert "Capabilities" in verdict["fix"]
    assert "tools" not in provider.bodies[0]
    assert UsageRecord.objects.get().plan.verdicts == [verdict]
    if stream:
        assert [event["type"] for event in talk.events[:3]] == ["start", "degraded", "text"]


def test_opening_a_gate_holds_for_the_very_next_message(api, provider):
    provider.default = CLAUDE.says("Hi", stream=False)
    talk = talk_on(api, "anthropic", provider, picks=["anthropic-web-search"])
    gate = f"/api/llm/{talk.say()['llmInstanceId']}/capability/anthropic-web-search"
    for enabled in (True, False):
        api.put(gate, json={"enabled": enabled}).raise_for_status()
        assert bool(talk.say()["degraded"]) is not enabled
        assert ("tools" in provider.bodies[-1]) is enabled


def test_a_strict_agent_refuses_before_any_call(api, provider, stream):
    picks = ["anthropic-web-search"]
    problem = talk_on(api, "anthropic", provider, stream=stream, picks=picks, strict=True).say()
    assert (problem["status"], problem["code"]) == (400, "capability_dropped")
    assert problem["degraded"][0]["key"] == "anthropic-web-search"
    assert provider.requests == []


def test_calls_run_in_parallel_and_are_answered_in_their_own_order(api, servers):
    provider, site = servers(), servers()
    both_came = threading.Barrier(2, timeout=20)

    def answer(seen):
        both_came.wait()
        return Answer((0.2 if seen.json["q"] == "a" else 0.001, seen.json["q"]))

    site.default = answer
    provider.answer(
        CLAUDE.calls(("1", "lookup", {"q": "a"}), ("2", "lookup", {"q": "b"}), stream=False),
        CLAUDE.says("Done", stream=False),
    )
    talk_on(api, "anthropic", provider, tools=[http_tool(site)]).say()
    assert CLAUDE.tool_results(provider.bodies[1]) == ["a", "b"]


def test_the_iteration_limit_ends_the_turn_and_the_conversation_goes_on(api, provider):
    provider.default = CLAUDE.calls(("c", "get_current_time", {}), stream=False)
    talk = talk_on(api, "anthropic", provider, picks=["turing-date-time"], max_iterations=3)
    reply = talk.say()
    assert (reply["finishReason"], len(provider.requests)) == ("max_iterations", 3)
    assert len({call["id"] for call in reply["toolCalls"]}) == 3

    provider.answer(CLAUDE.says("Fine.", stream=False))
    assert talk.say("Stop that")["text"] == "Fine."
    assert "Not run" in CLAUDE.tool_results(provider.bodies[-1])[-1]


def test_a_forced_choice_holds_for_the_first_call_only(api, provider):
    d = dialect("openai-chat")
    provider.answer(d.calls(("c", "get_current_time", {}), stream=False), d.says("", stream=False))
    talk_on(api, "openai-chat", provider, picks=["turing-date-time"], tool_choice="required").say()
    assert [body.get("tool_choice", "auto") for body in provider.bodies] == ["required", "auto"]


@pytest.mark.parametrize(
    ("name", "arguments", "told"),
    [("lookup", {"q": 5}, "q: 5 is not of type 'string'"), ("ghost", {}, "no tool called ghost")],
)
def test_a_bad_call_goes_back_to_the_model(api, servers, name, arguments, told):
    provider, site = servers(), servers()
    provider.answer(
        CLAUDE.calls(("c", name, arguments), stream=False), CLAUDE.says("Sorry", stream=False)
    )
    reply = talk_on(api, "anthropic", provider, tools=[http_tool(site)]).say()
    assert reply["toolCalls"][0]["isError"]
    assert told in CLAUDE.tool_results(provider.bodies[1])[0]
    assert site.requests == []


def chunk(finish=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def fragment(arguments, **call):
    function = {"arguments": arguments} | ({"name": "lookup"} if call else {})
    return chunk(tool_calls=[{"index": 0, "function": function, **call}])


def test_two_calls_at_one_index_each_keep_their_arguments(api, servers):
    provider, site = servers(), servers()
    site.default = Answer("ok")
    provider.answer(
        sse(
            *(fragment('{"q":', id="a"), fragment('"1"}'), fragment('{"q":"2"}', id="b")),
            chunk("tool_calls"),
        ),
        dialect("openai-chat").says("Done", stream=True),
    )
    talk_on(api, "openai-chat", provider, stream=True, tools=[http_tool(site)]).say()
    assert sorted(body["q"] for body in site.bodies) == ["1", "2"]


def test_empty_arguments_are_run_emitted_and_replayed_as_an_object(api, provider):
    call = {"index": 0, "id": "a", "function": {"name": "get_current_time", "arguments": ""}}
    provider.answer(
        sse(chunk(tool_calls=[call]), chunk("tool_calls")),
        dialect("openai-chat").says("Done", stream=True),
    )
    talk = talk_on(api, "openai-chat", provider, stream=True, picks=["turing-date-time"])
    talk.say()
    assert talk.of_type("tool_call")[0]["arguments"] == {}
    assert not talk.of_type("tool_result")[0]["isError"]
    assert provider.bodies[1]["messages"][1]["tool_calls"][0]["function"]["arguments"] == "{}"


def test_a_call_cut_by_the_token_limit_never_runs(api, servers):
    provider, site = servers(), servers()
    provider.answer(sse(fragment('{"q":"a', id="a"), chunk("length")))
    reply = talk_on(api, "openai-chat", provider, stream=True, tools=[http_tool(site)]).say()
    assert (reply["finishReason"], reply["toolCalls"], site.requests) == ("length", [], [])


def test_harmless_frames_and_split_characters_change_nothing(api, provider):
    text = "né🙂\u2028\x85!"
    usage = {
        "prompt_tokens": 1000,
        "completion_tokens": 12,
        "prompt_tokens_details": {"cached_tokens": 800},
    }
    data = sse(
        *(": waiting\n\n", "data:\n\n", {"choices": []}, chunk(content=text), chunk("stop")),
        *({"choices": [], "usage": usage}, "data:[DONE]\n\n"),
    ).data.replace(b"\n", b"\r\n")
    provider.answer(Answer(tuple(bytes([b]) for b in data), content_type="text/event-stream"))
    talk = talk_on(api, "openai-chat", provider, stream=True)

    assert talk.say()["text"] == "".join(e["delta"] for e in talk.of_type("text")) == text
    assert len(talk.response.text.splitlines()) == 3 * len(talk.events)
    row = UsageRecord.objects.get()
    assert (row.input_tokens, row.cached_input_tokens, row.output_tokens) == (1000, 800, 12)
    assert (row.cost_usd, row.estimated) == (None, False)


def test_text_of_separate_calls_is_kept_apart_and_usage_is_summed(api, provider, stream):
    provider.answer(
        CLAUDE.calls(("c", "get_current_time", {}), text="Let me look.", stream=stream),
        CLAUDE.says("It is noon.", stream=stream),
    )
    reply = talk_on(api, "anthropic", provider, stream=stream, picks=["turing-date-time"]).say()
    rows = UsageRecord.objects.all()
    assert reply["text"] == "Let me look.\n\nIt is noon."
    assert reply["usage"]["inputTokens"] == sum(row.input_tokens for row in rows)
    assert reply["usage"]["costUsd"] == pytest.approx(float(sum(row.cost_usd for row in rows)))


def test_many_results_share_a_few_saves_and_a_slow_call_holds_none_back(
    api, provider, servers, monkeypatch
):
    saves, release = [], threading.Event()
    monkeypatch.setattr(store, "dump", lambda messages: saves.append(1) or dump(messages))
    site = servers()
    site.default = lambda seen: (seen.json["q"] != "0" or release.wait(30)) and Answer("Found")
    calls = [(f"c{number}", "lookup", {"q": str(number)}) for number in range(60)]
    provider.answer(CLAUDE.calls(*calls, stream=False), CLAUDE.says("Done", stream=False))
    talk = talk_on(api, "anthropic", provider, tools=[http_tool(site)])
    with ThreadPoolExecutor(1) as pool:
        reply = pool.submit(talk.say)
        eventually(lambda: any(t.messages_json.count("Found") == 59 for t in Turn.objects.all()))
        release.set()
    assert reply.result()["text"] == "Done"
    assert len(saves) < len(calls) / 2
