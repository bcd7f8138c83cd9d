"""Stored responses: going on from them, reading and deleting them, and keeping them private."""

import json
from datetime import timedelta

import openai
import pytest
from django.core import serializers
from django.utils import timezone

from llm_instances.models import InstanceCapability
from tests.support.chat import WIRES, dialect, instance_on
from tests.support.dialects import anthropic as claude
from tests.support.dialects import openai_responses as gpt
from tests.support.gateway import Gateway, both_ways, degraded, make_route, model_on
from tests.support.live import make_agent
from tests.support.open_responses import conforming
from tests.support.provider import Answer
from tests.support.responses_client import HELLO, WEATHER, ask, user
from turing.erasure import erase
from turing.gateway.models import CarriedState, SavedName, SavedResponse, StoredResponse
from turing.gateway.responses import history, store

GPT = "openai-responses"


@pytest.fixture
def say(gateway, provider):
    """Ask Claude, which answers "Hi"."""
    provider.default = claude.says("Hi", stream=False)
    model = model_on("anthropic", provider)

    def say(input="Hello", by=gateway, **fields):
        return by.post("/responses", {"model": model, "input": input} | fields)

    say.model = model
    return say


def refusal(reply):
    error = reply.json()["error"]
    return f"{reply.status_code} {error['code']} {error['message']}"


def texts(body):
    return [block["text"] for message in body["messages"] for block in message["content"]]


def refer(item):
    return {"type": "item_reference", "id": item["id"]}


def age(**time):
    SavedResponse.objects.update(used_at=timezone.now() - timedelta(**time))


@both_ways
def test_a_response_is_retrieved_as_it_was_sent_until_it_is_deleted(gateway, provider, stream):
    provider.answer(claude.says("Hi", stream=stream))
    client = gateway.openai()
    gateway.key.strict = True
    gateway.key.save()
    asked = {"store": True, "metadata": {"team": "a"}, "tools": [WEATHER]}
    said = ask(client, model_on("anthropic", provider), stream=stream, **asked)
    found = client.responses.retrieve(id := said.response["id"])
    assert (found.output_text, found.metadata, found.store) == ("Hi", {"team": "a"}, True)
    assert found.output[0].id == said.output[0]["id"]
    client.responses.delete(id)
    assert not (SavedResponse.objects.exists() or SavedName.objects.exists())
    for gone in (client.responses.retrieve, client.responses.delete):
        with pytest.raises(openai.NotFoundError):
            gone(id)


def test_a_conversation_branches_and_inherits_no_instructions(say, provider):
    root = say("One", instructions="Be brief.").json()["id"]
    left = say("Left", previous_response_id=root).json()["id"]
    say("Right", previous_response_id=root)
    say("On", previous_response_id=left)
    assert texts(provider.bodies[2]) == ["One", "Hi", "Right"]
    assert texts(provider.bodies[3]) == ["One", "Hi", "Left", "Hi", "On"]
    assert "Be brief." not in json.dumps(provider.bodies[1:])


@pytest.mark.parametrize("wire", [*WIRES, "agent"])
def test_an_item_is_referred_to_on_any_model(gateway, provider, wire):
    instance = instance_on(wire if wire in WIRES else "anthropic", provider)
    provider.default = dialect(instance.wire).says("Marmalade", stream=False)
    gateway.key.agents.add(make_agent(instance))
    client, model = gateway.openai(), instance.slug if wire in WIRES else "agent/helper"
    [answer] = ask(client, model).output
    second = ask(client, model, [HELLO, refer(answer), user("More")])
    ask(client, model, [user("Last")], previous_response_id=second.response["id"])
    assert [json.dumps(body).count("Marmalade") for body in provider.bodies] == [0, 1, 2]


def test_input_items_are_paged_and_can_be_referred_to(gateway, say, provider):
    first = say("One").json()["id"]
    second = say("Two", previous_response_id=first).json()["id"]
    pages = gateway.openai().responses.input_items.list(second, limit=2, order="asc")
    items = [conforming("Message", item.to_dict()) for item in pages]
    assert [item["content"][0]["text"] for item in items] == ["One", "Hi", "Two"]
    assert gateway.openai().responses.input_items.list(second).data[0].id == items[2]["id"]
    say([refer(items[2])])
    assert texts(provider.bodies[-1]) == ["Two"]
    for wrong in ({"limit": 0}, {"order": "up"}, {"after": "none"}):
        with pytest.raises(openai.BadRequestError, match=next(iter(wrong))):
            gateway.openai().responses.input_items.list(second, **wrong)


def test_another_key_reaches_nothing(live, gateway, say, provider):
    made = say("Private").json()
    [listed] = gateway.openai().responses.input_items.list(made["id"]).data
    summary = gateway.post("/responses/compact", {"model": say.model, "input": "Private"}).json()
    other = Gateway.open(live)
    assert "400 previous_response_not" in refusal(say(by=other, previous_response_id=made["id"]))
    for item in (made["output"][0], {"id": listed.id}):
        assert "400 item_not_found input.0" in refusal(say([refer(item)], by=other))
    assert "400 invalid_encrypted_content input.0" in refusal(say(summary["output"], by=other))
    theirs = other.openai().responses
    for call in (theirs.retrieve, theirs.delete, theirs.input_items.list):
        with pytest.raises(openai.NotFoundError):
            call(made["id"])
    assert len(provider.requests) == 2
    kept = serializers.serialize("json", [*SavedResponse.objects.all(), *SavedName.objects.all()])
    assert "Private" not in kept
    assert made["id"] not in kept


@pytest.mark.parametrize("model", ["instance", "agent"])
@pytest.mark.parametrize(
    "why", ["store: false", "stored-completions", "Stores responses", "TURING_RESPONSE_DAYS"]
)
def test_what_is_vetoed_is_not_kept_and_the_next_turn_says_why(
    gateway, provider, settings, why, model
):
    wire = "openai-chat" if why == "stored-completions" else "anthropic"
    provider.default = dialect(wire).says("Hi", stream=False)
    instance = instance_on(wire, provider)
    gateway.key.agents.add(make_agent(instance))
    if why == "stored-completions":
        InstanceCapability.put(instance, why, False)
    gateway.key.stores_responses = why != "Stores responses"
    gateway.key.save()
    settings.RESPONSE_DAYS = 0 if why == "TURING_RESPONSE_DAYS" else 30
    body = {"model": "agent/helper" if model == "agent" else instance.slug, "input": "Hello"}
    first = gateway.post("/responses", body | {"store": why != "store: false"})
    assert (first.json()["store"], SavedResponse.objects.count()) == (False, 0)
    assert degraded(first) == ([] if why == "store: false" else ["store_dropped"])
    assert why in refusal(
        gateway.post("/responses", body | {"previous_response_id": first.json()["id"]})
    )
    assert why in refusal(
        gateway.post("/responses", body | {"input": [refer(first.json()["output"][0])]})
    )


def test_a_conversation_survives_failover_and_reasoning_goes_to_its_maker_alone(gateway, provider):
    first, home = instance_on(GPT, provider), instance_on(GPT, provider, model_name="home")
    thought = gpt.reasoning("Hmm", encrypted_content="c2lnbmVk")
    made = [thought, gpt.web_search(), gpt.message("Hi")]
    provider.answer(gpt.answer(made, stream=False), Answer({}, 503), gpt.says("On", stream=False))
    earlier = gateway.post("/responses", {"model": home.slug, "input": [HELLO]}).json()["id"]
    onward = {"model": make_route(first, home), "input": [HELLO], "previous_response_id": earlier}
    reply = gateway.post("/responses", onward)
    _, at_home, elsewhere = provider.bodies
    assert (at_home["model"], at_home["input"]) == ("home", [HELLO, *made, HELLO])
    assert elsewhere["input"] == [HELLO, {"role": "assistant", "content": "Hi"}, HELLO]
    assert not any("previous_response_id" in body for body in provider.bodies)
    assert degraded(reply) == ["earlier_tool_calls_adjusted"]
    assert reply.json()["previous_response_id"] == earlier
    assert not StoredResponse.objects.exists()


def test_nothing_at_all_is_kept_for_a_client_that_holds_its_own_reasoning(gateway, provider):
    thought = gpt.reasoning("Hmm", encrypted_content="c2lnbmVk")
    provider.answer(gpt.answer([thought, gpt.function_call("c", "get_weather", "{}")], stream=True))
    codex = {"store": False, "include": ["reasoning.encrypted_content"], "tools": [WEATHER]}
    assert ask(gateway.openai(), model_on(GPT, provider), stream=True, **codex).calls
    assert not any(kept.objects.exists() for kept in (CarriedState, SavedResponse, StoredResponse))


def test_claudes_thinking_goes_back_with_a_calls_result(gateway, say, provider):
    thinking = {"type": "thinking", "thinking": "Hmm", "signature": "c2lnbmVk"}
    call = {"type": "tool_use", "id": "toolu_1", "name": "get_weather", "input": {}}
    provider.answer(claude.reply(thinking, call, stream=False))
    asked = say(tools=[WEATHER], reasoning={"effort": "high"}).json()["id"]
    result = {"type": "function_call_output", "call_id": "toolu_1", "output": "Rain"}
    say([result], tools=[WEATHER], reasoning={"effort": "high"}, previous_response_id=asked)
    assert provider.bodies[1]["messages"][1]["content"][0] == thinking


@pytest.mark.parametrize(("status", "lost"), [(200, []), (500, ["provider_deletion_dropped"])])
def test_deleting_reaches_the_providers_copy(gateway, provider, status, lost):
    provider.answer(gpt.says("Hi", stream=False), Answer({}, status))
    responses = gateway.openai().responses
    made = responses.create(model=model_on(GPT, provider), input="Hello")
    assert degraded(responses.with_raw_response.delete(made.id)) == lost
    assert (provider.requests[1].method, provider.requests[1].path) == (
        "DELETE",
        "/v1/responses/resp_1",
    )
    assert not SavedResponse.objects.exists()


def test_a_conversation_lasts_while_it_goes_on_and_is_never_cut_silently(gateway, say):
    first, unused = say().json()["id"], say().json()["id"]
    age(days=29)
    second = say(previous_response_id=first).json()["id"]
    assert SavedResponse.objects.filter(used_at__lt=timezone.now() - timedelta(1)).count() == 1
    SavedResponse.objects.filter(used_at__lt=timezone.now() - timedelta(1)).update(
        used_at=timezone.now() - timedelta(31)
    )
    assert "for 30 days" in refusal(say(previous_response_id=unused))
    assert (store.delete_expired(), SavedResponse.objects.count()) == (1, 2)
    gateway.openai().responses.delete(first)
    assert "an earlier response" in refusal(say(previous_response_id=second))


def test_erasure_and_deleting_the_key_take_responses_with_them(gateway, say):
    say(previous_response_id=say(user="ana").json()["id"])
    say(user="bo")
    assert erase("ana", user_id=1)["responses"] == 0
    assert erase("ana")["responses"] == 2
    assert SavedResponse.objects.get().end_user_id == "bo"
    gateway.key.delete()
    assert not (SavedResponse.objects.exists() or SavedName.objects.exists())


def test_a_long_chain_is_stored_once_and_read_at_once(gateway, say, django_assert_num_queries):
    client, previous = gateway.openai(), openai.omit
    for _ in range(30):
        previous = client.responses.create(
            model=say.model, input="x" * 500, previous_response_id=previous
        ).id
    assert len({len(row.sealed_turn) for row in SavedResponse.objects.all()}) == 1
    with django_assert_num_queries(1):
        assert len(history.load(str(gateway.key.pk), previous).items) == 60


def test_references_cannot_outgrow_a_body(say, provider, settings):
    provider.answer(claude.says("x" * 100_000, stream=False))
    [large] = say().json()["output"]
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 2**20
    assert "413 too_large" in refusal(say([refer(large)] * 11))


def test_an_error_names_the_items_place_in_the_request(say):
    earlier = say().json()["id"]
    assert "input.0.role" in refusal(say([{"role": "cook"}], previous_response_id=earlier))


@pytest.mark.parametrize("wire", WIRES)
def test_compaction_keeps_instructions_and_the_calls_that_wait(gateway, provider, wire):
    provider.default = dialect(wire).says("Summary", stream=False)
    done, waiting = (gpt.function_call(id, "get_weather", "{}") for id in "ab")
    rain, sun = ({"type": "function_call_output", "call_id": c, "output": "Rain"} for c in "ab")
    talk = [{"role": "developer", "content": "Be brief."}, HELLO, done, rain, waiting]
    client, model = gateway.openai(), model_on(wire, provider)
    reply = gateway.post("/responses/compact", {"model": model, "input": talk, "tools": [WEATHER]})
    output = conforming("CompactResource", reply.json())["output"]
    assert [item["type"] for item in output] == ["message", "compaction", "function_call"]
    assert (degraded(reply), SavedResponse.objects.count()) == ([], 0)
    ask(client, model, [*output, sun], tools=[WEATHER])
    assert all(text in json.dumps(provider.bodies[1]) for text in ("Be brief.", "Summary", "Rain"))


def test_a_summary_that_was_cut_short_replaces_nothing(gateway, provider):
    provider.answer(gpt.answer([gpt.message("We agr")], stream=False, status="incomplete"))
    body = {"model": model_on(GPT, provider)}
    assert "400 invalid_request" in refusal(gateway.post("/responses/compact", body))
    assert "502 compaction_failed" in refusal(
        gateway.post("/responses/compact", body | {"input": "Hi"})
    )
