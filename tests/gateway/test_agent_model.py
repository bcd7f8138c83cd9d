import json

import pytest

from agents.models import Conversation
from llm_instances.usage.models import UsageRecord
from tests.support.chat import dialect, instance_on
from tests.support.gateway import degraded
from tests.support.live import make_agent

CLAUDE = dialect("anthropic")
ASK = [{"role": "user", "content": "What time is it?"}]


def by_chat(gateway, stream):
    chat = gateway.openai().chat.completions
    if not stream:
        return chat.create(model="agent/helper", messages=ASK).choices[0].message.content
    with chat.stream(model="agent/helper", messages=ASK) as events:
        [choice] = events.get_final_completion().choices
    assert (choice.finish_reason, choice.message.tool_calls) == ("stop", None)
    return choice.message.content


def by_responses(gateway, stream):
    responses = gateway.openai().responses
    if not stream:
        return responses.create(model="agent/helper", input=ASK).output_text
    with responses.stream(model="agent/helper", input=ASK) as events:
        return events.get_final_response().output_text


def by_messages(gateway, stream):
    messages, ask = gateway.anthropic().messages, {"model": "agent/helper", "max_tokens": 300}
    if not stream:
        return messages.create(messages=ASK, **ask).content[0].text
    with messages.stream(messages=ASK, **ask) as events:
        return events.get_final_text()


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("client", [by_chat, by_responses, by_messages])
def test_any_client_gets_the_agents_whole_loop(gateway, provider, client, stream):
    provider.answer(
        CLAUDE.calls(("c", "get_current_time", {}), stream=stream),
        CLAUDE.says("Noon", stream=stream),
    )
    agent = make_agent(
        instance_on("anthropic", provider), picks=["turing-date-time"], system_prompt="Be brief."
    )
    gateway.key.agents.add(agent)

    assert client(gateway, stream) == "Noon"
    assert "Be brief." in json.dumps(provider.bodies[0])
    assert (provider.bodies[0]["max_tokens"] == 300) is (client is by_messages)
    paid = UsageRecord.objects.filter(agent_id=agent.pk, key_id=gateway.key.pk)
    assert (paid.count(), Conversation.objects.count()) == (2, 0)


@pytest.mark.parametrize("stream", [False, True])
def test_the_agents_drops_and_the_clients_ignored_settings_are_listed(gateway, provider, stream):
    provider.answer(CLAUDE.says("Noon", stream=stream))
    agent = make_agent(instance_on("anthropic", provider), picks=["anthropic-web-search"])
    gateway.key.agents.add(agent)
    body = {"model": "agent/helper", "messages": ASK, "temperature": 0, "stream": stream}
    assert degraded(gateway.post("/chat/completions", body)) == [
        "temperature_dropped",
        "anthropic_web_search_dropped",
    ]
