"""A provider's tool that Turing does not know has a gate of its own."""

import pytest

from llm_instances.models import InstanceCapability
from llm_instances.usage.asked_for import MOST_OFFERED
from tests.support.chat import dialect, instance_on
from tests.support.gateway import degraded
from turing.dashboard.to_fix import findings

KEY = "new-tool:teleport"
HELLO = {"max_tokens": 99, "messages": [{"role": "user", "content": "Hi"}]}
DOORS = {
    "anthropic": ("/messages", HELLO),
    "openai-chat": ("/chat/completions", HELLO),
    "openai-responses": ("/responses", {"input": "Hi"}),
    "gemini": ("", {"contents": [{"parts": [{"text": "Hi"}]}]}),
}


@pytest.fixture
def ask(gateway, provider):
    """Ask in a dialect for tools of these types. Returns them, those sent, and what was lost."""

    def ask(instance, wire, *kinds):
        provider.answer(dialect(instance.endpoint().wire.id).says("Hi", stream=False))
        path, body = DOORS[wire]
        tools = [{"type": kind, "to": "Mars"} if path else {kind: {"to": "Mars"}} for kind in kinds]
        body = body | {"model": instance.slug, "tools": tools}
        reply = gateway.post(path, body) if path else gateway.gemini(instance.slug, body)
        assert reply.status_code == 200, reply.text
        return tools, provider.bodies[-1].get("tools"), degraded(reply)

    return ask


def offered():
    return [each for each in findings() if each.key.startswith("newer:")]


@pytest.mark.parametrize("wire", DOORS)
def test_it_is_dropped_offered_and_passes_once_opened(ask, api, provider, wire):
    instance = instance_on(wire, provider)
    assert ask(instance, wire, "teleport")[1:] == (None, ["teleport_dropped"])
    [finding] = offered()
    assert "teleport" in finding.problem and finding.action_url.endswith(f"#{KEY}")

    gates = f"/api/llm/{instance.pk}/capability"
    assert api.put(f"{gates}/{KEY}", json={"enabled": True}).json()["enabled"]
    tools, sent, lost = ask(instance, wire, "teleport", "levitate")
    assert (sent, lost) == (tools[:1], ["levitate_dropped"])
    assert KEY in [gate["key"] for gate in api.get(gates).json()]
    assert "teleport" not in offered()[0].problem

    assert api.delete(f"{gates}/{KEY}").status_code == 204
    assert ask(instance, wire, "teleport")[1] is None


def test_the_instances_page_offers_its_switch(ask, admin_client, provider):
    instance = instance_on("anthropic", provider)
    ask(instance, "anthropic", "teleport")
    page = offered()[0].action_url.partition("#")[0]
    assert f'id="gate-{KEY}"' in admin_client.get(page).text
    switch = page.replace("change/", f"gate/{KEY}/")
    assert admin_client.post(switch, {"enabled": "on"}).status_code == 200
    assert (offered(), ask(instance, "anthropic", "teleport")[2]) == ([], [])
    assert admin_client.get(page).text.count(f'id="gate-{KEY}"') == 1
    assert admin_client.post(switch, {"confirmed": "1"}).status_code == 200
    assert (ask(instance, "anthropic", "teleport")[1], offered()) == (None, [])


def test_it_goes_to_no_other_protocol(ask, provider):
    instance = instance_on("gemini", provider, gates=[KEY])
    assert ask(instance, "anthropic", "teleport")[1:] == (None, ["teleport_dropped"])
    assert offered() == []


def test_made_up_names_make_one_short_entry(ask, provider):
    instance = instance_on("openai-responses", provider)
    for batch in range(3):
        kinds = ["<b>bold</b>", "x" * 500, *(f"t{batch}_{n}" for n in range(30))]
        assert ask(instance, "openai-responses", *kinds)[1] is None
    [finding] = offered()
    assert finding.problem.count("_") == MOST_OFFERED
    assert "<" not in finding.problem and "xx" not in finding.problem


@pytest.mark.parametrize("key", ["new-tool:web_search_2099", "new-tool:", "new-tool:a b"])
def test_a_known_or_malformed_type_gets_no_such_gate(api, provider, key):
    instance = instance_on("openai-responses", provider)
    reply = api.put(f"/api/llm/{instance.pk}/capability/{key}", json={"enabled": True})
    assert (reply.status_code, InstanceCapability.objects.count()) == (400, 0)
