"""The cases of Open Responses' acceptance list (2026-04-24), on every wire and on an agent."""

import json
from itertools import count

import pytest

from llm_instances.usage.models import UsageRecord
from tests.support.chat import WIRES, dialect, instance_on
from tests.support.clients import frames
from tests.support.dialects import openai_responses
from tests.support.images import PIXEL_BASE64
from tests.support.live import make_agent
from tests.support.open_responses import conforming, error_code, final, turn
from tests.support.responses_client import CITY, IMAGE, user


class Model:
    """A name behind the gateway, whose provider says what it is told to."""

    def __init__(self, gateway, provider, wire):
        self.gateway, self.provider, self.ids = gateway, provider, count()
        self.wire = "anthropic" if wire == "agent" else wire
        instance = instance_on(self.wire, provider, model_rules_json={"vision": True})
        self.name = instance.slug
        if wire == "agent":
            gateway.key.agents.add(make_agent(instance))
            self.name = "agent/helper"

    def will_say(self, text, stream):
        answer = dialect(self.wire).says(text, stream=stream)
        if self.wire == "openai-responses":
            items, id = [openai_responses.message(text)], f"resp_{next(self.ids)}"
            answer = openai_responses.answer(items, stream=stream, id=id)
        self.provider.answer(answer)

    def post(self, path="/responses", **fields):
        reply = self.gateway.post(path, {"model": self.name, **fields})
        assert reply.status_code == 200, reply.text
        return reply

    def says(self, *items):
        self.will_say("Aye", stream=False)
        return completed(conforming("ResponseResource", self.post(input=items).json()), "Aye")

    def says_on(self, connection, text, **fields):
        self.will_say(text, stream=True)
        return completed(final(turn(connection, model=self.name, store=False, **fields)), text)

    def refuses_on(self, connection, **fields):
        return error_code(turn(connection, model=self.name, store=False, **fields))

    def connect(self):
        return self.gateway.openai().responses.connect()

    def was_sent(self, *texts):
        return all(text in json.dumps(self.provider.bodies[-1]) for text in texts)


def completed(response, text):
    assert (response["status"], response["output"][-1]["content"][0]["text"]) == ("completed", text)
    assert response["completed_at"]
    return response


def message(role, content, **fields):
    return {"type": "message", "role": role, "content": content, **fields}


@pytest.fixture(params=[*WIRES, "agent"])
def model(request, gateway, provider):
    return Model(gateway, provider, request.param)


def test_text_system_prompts_turns_phases_and_images(model):
    model.says(message("user", "Greet me."))
    model.says(message("system", "Talk like a sailor."), message("user", "Greet me."))
    assert model.was_sent("like a sailor")
    model.says(message("user", "I am Ana."), message("assistant", "Hi!"), message("user", "Who?"))
    assert model.was_sent("I am Ana.", "Hi!", "Who?")
    model.says(
        message("assistant", "Let me see.", phase="commentary"),
        message("assistant", "It is nine.", phase="final_answer"),
        message("user", "Again?"),
    )
    assert model.was_sent("It is nine.")
    model.says(user("What is this?", IMAGE))
    assert model.was_sent(PIXEL_BASE64)


def test_a_stream(model):
    model.will_say("One, two", stream=True)
    completed(final(frames(model.post(input="Count.", stream=True).content)), "One, two")


@pytest.mark.parametrize("stream", [False, True])
def test_a_tool_call_and_its_result(model, stream):
    tools = [{"type": "function", "name": "weather", "parameters": CITY}]
    model.provider.answer(dialect(model.wire).calls(("c", "weather", {}), stream=stream))
    reply = model.post(input="Rain?", tools=tools, stream=stream)
    asked = final(frames(reply.content)) if stream else conforming("ResponseResource", reply.json())
    [call] = [item for item in asked["output"] if item["type"] == "function_call"]

    model.will_say("Yes", stream=False)
    result = {"type": "function_call_output", "call_id": call["call_id"], "output": "Drizzle"}
    answer = model.post(input=[result], tools=tools, previous_response_id=asked["id"]).json()
    assert completed(answer, "Yes")["previous_response_id"] == asked["id"]
    assert model.was_sent("Rain?", "Drizzle")


def test_a_socket_takes_turns_and_goes_on_from_what_is_not_stored(model):
    with model.connect() as connection:
        model.says_on(connection, "First", input="Begin.")
        earlier = model.says_on(connection, "Noted", input="The word is teal.")
        assert not model.was_sent("Begin.")
        last = model.says_on(connection, "Teal", input="Word?", previous_response_id=earlier["id"])
    assert model.was_sent("The word is teal.", "Noted", "Word?")
    assert (last["previous_response_id"], last["store"]) == (earlier["id"], False)
    assert UsageRecord.objects.filter(key_id=model.gateway.key.pk).count() == 3


def test_a_socket_forgets_on_reconnecting_and_after_a_failure(model):
    gone = "previous_response_not_found"
    with model.connect() as connection:
        assert model.refuses_on(connection, input="Go", previous_response_id="resp_none") == gone
        earlier = model.says_on(connection, "Noted", input="The word is teal.")["id"]
    with model.connect() as connection:
        assert model.refuses_on(connection, input="Go", previous_response_id=earlier) == gone
        earlier = model.says_on(connection, "Afresh", input="Start over.")["id"]
        stray = [{"type": "function_call_output", "call_id": "none", "output": "?"}]
        assert model.refuses_on(connection, input=stray, previous_response_id=earlier) != gone
        assert model.refuses_on(connection, input="Go", previous_response_id=earlier) == gone


def test_compaction_starts_a_new_chain(model):
    talk = [message("user", "We ship on Friday."), message("assistant", "Understood.")]
    assert model.gateway.post("/responses/compact", {"input": talk}).status_code == 400
    model.will_say("Shipping day: Friday", stream=False)
    reply = model.post("/responses/compact", input=talk, prompt_cache_key="one")
    compacted = conforming("CompactResource", reply.json())
    assert [item["type"] for item in compacted["output"]] == ["compaction"]
    assert model.was_sent("We ship on Friday.")
    assert "Friday" not in reply.text
    assert compacted["usage"]["input_tokens"] == UsageRecord.objects.get().input_tokens

    with model.connect() as connection:
        model.says_on(connection, "Friday", input=[*compacted["output"], message("user", "When?")])
    assert model.was_sent("Shipping day: Friday", "When?")
    assert not model.was_sent("We ship on Friday.")
