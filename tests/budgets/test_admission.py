"""Ordinary calls get in, and what they may cost is held."""

import threading
import time
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from io import BytesIO

import anthropic
import openai
import pytest
from pypdf import PdfWriter

from llm_instances.budgets import admission
from llm_instances.budgets.models import Account, Budget, Reservation
from llm_instances.models import LlmInstance
from llm_instances.usage.models import UsageRecord
from tests.support.chat import WIRES, Talk, dialect, instance_on
from tests.support.gateway import (
    Gateway,
    both_ways,
    degraded,
    held_by_provider,
    make_route,
    model_on,
)
from tests.support.live import eventually, make_agent, make_instance
from tests.support.provider import Answer, sse

CLAUDE, GPT = dialect("anthropic"), dialect("openai-responses")
HI = [{"role": "user", "content": "hi"}]
# A dollar buys 4,000 tokens of output.
OUTPUT = {"prices_json": {"inputPerMillion": 0, "outputPerMillion": 250}}
# And here 100,000 of input.
INPUT = {"prices_json": {"inputPerMillion": 10, "outputPerMillion": 0}, "model_name": "gpt-5"}
CAPS = {
    "openai-responses": lambda body: body["max_output_tokens"],
    "openai-chat": lambda body: body["max_tokens"],
    "anthropic": lambda body: body["max_tokens"],
    "bedrock-converse": lambda body: body["inferenceConfig"]["maxTokens"],
    "gemini": lambda body: body["generationConfig"]["maxOutputTokens"],
    "ollama": lambda body: body["options"]["num_predict"],
}


@pytest.fixture
def dollar(live):
    return Budget.objects.create(max_usd=1, period="day")


def slowly(answer, seconds):
    return Answer((seconds, answer.body))


def pdf(pages):
    writer = PdfWriter()
    for _ in range(pages):
        writer.add_blank_page(10, 10)
    writer.write(file := BytesIO())
    return b64encode(file.getvalue()).decode()


@pytest.mark.parametrize("wire", WIRES)
def test_an_agents_cap_is_lowered_to_what_is_left(api, provider, dollar, wire):
    provider.default = dialect(wire).says("Hi", stream=False)
    reply = Talk(api, make_agent(instance_on(wire, provider, **OUTPUT))).say()
    [told] = reply["degraded"]
    assert (told["key"], told["reason"]) == ("max-output-tokens", "budget")
    cap = CAPS[wire](provider.bodies[0])
    assert 3990 < cap <= 4000 and f"{cap:,} tokens" in told["message"]


@both_ways
def test_a_cap_that_passes_through_is_lowered_with_its_thinking(gateway, provider, dollar, stream):
    provider.default = CLAUDE.says("Hi", stream=stream)
    model = model_on(
        "anthropic",
        provider,
        model_name="claude-haiku-4-5",
        gates=["anthropic-extended-thinking"],
        **OUTPUT,
    )
    thinking = {"type": "enabled", "budget_tokens": 10_000}
    reply = gateway.anthropic().messages.with_raw_response.create(
        model=model, messages=HI, max_tokens=20_000, thinking=thinking, stream=stream
    )
    reply.http_response.read()
    [sent] = provider.bodies
    assert (sent["max_tokens"], sent["thinking"]["budget_tokens"]) == (4000, 2000)
    assert degraded(reply) == ["max_tokens_adjusted"]


def test_a_stream_from_an_agent_tells_of_it_in_its_headers(gateway, provider, dollar):
    provider.default = CLAUDE.says("Hi", stream=True)
    agent = make_agent(instance_on("anthropic", provider, **OUTPUT))
    body = {"model": f"agent/{agent.slug}", "messages": HI, "stream": True}
    gateway.key.agents.add(agent)
    assert degraded(gateway.post("/chat/completions", body)) == ["max_output_tokens_adjusted"]


def test_opus_says_hi_on_a_dollar_at_list_prices(gateway, provider, dollar):
    provider.default = CLAUDE.says("Hi", stream=False)
    model = model_on("anthropic", provider, model_name="claude-opus-4-5")
    reply = gateway.openai().chat.completions.create(model=model, messages=HI)
    assert reply.choices[0].message.content == "Hi"


def test_a_limit_on_tokens_lowers_the_cap_too(gateway, provider):
    Budget.objects.create(max_tokens=4000, period="minute")
    provider.default = GPT.says("Hi", stream=False)
    gateway.openai().responses.create(model=model_on("openai-responses", provider), input="hi")
    assert 3950 < provider.bodies[0]["max_output_tokens"] < 4000


def test_calls_with_lowered_caps_run_side_by_side(gateway, provider):
    Budget.objects.create(max_usd=10)
    answer, release = CLAUDE.says("Hi", stream=False), threading.Event()
    provider.default = lambda seen: release.wait(30) and answer
    model = model_on("anthropic", provider, **OUTPUT)
    body = {"model": model, "messages": HI, "max_tokens": 64_000}
    with ThreadPoolExecutor(4) as pool:
        replies = [pool.submit(gateway.post, "/messages", body) for _ in range(4)]
        provider.wait_for(4)
        release.set()
    assert [reply.result().status_code for reply in replies] == [200] * 4
    assert sorted(sent["max_tokens"] for sent in provider.bodies) == [4096, 5000, 10_000, 20_000]


@both_ways
def test_the_strict_are_refused_with_a_real_status(api, live, provider, dollar, stream):
    instance = instance_on("anthropic", provider, **OUTPUT)
    with pytest.raises(openai.RateLimitError, match="at its output cap"):
        client = Gateway.open(live, strict=True).openai()
        client.chat.completions.create(model=instance.slug, messages=HI, stream=stream)
    talk = Talk(api, make_agent(instance, strict=True), stream)
    assert (talk.say()["code"], talk.response.status_code) == ("budget_exceeded", 429)
    assert talk.response.headers["x-should-retry"] == "false"
    assert provider.requests == []


def test_a_stream_can_ask_to_start_before_it_is_admitted(api, provider, dollar):
    agent = make_agent(instance_on("anthropic", provider, **OUTPUT), strict=True)
    body, early = {"message": "hi", "stream": True}, {"prefer": "wait=0"}
    reply = api.post(f"/api/agent/{agent.pk}/chat", json=body, headers=early)
    assert reply.text.startswith("event: start") and "budget_exceeded" in reply.text


def test_reserved_money_means_a_wait_and_then_a_retry(gateway, provider, dollar, monkeypatch):
    answer, release = CLAUDE.says("Hi", stream=False), threading.Event()
    provider.default = slowly(answer, 0.1)
    client, model = gateway.anthropic(), model_on("anthropic", provider, **OUTPUT)

    def ask(_=None):
        return client.messages.create(model=model, messages=HI, max_tokens=3000).content[0].text

    with ThreadPoolExecutor(5) as pool:
        assert list(pool.map(ask, range(5))) == ["Hi"] * 5
        assert {body["max_tokens"] for body in provider.bodies} == {3000}

        monkeypatch.setattr(admission, "WAIT_SECONDS", 0.1)
        provider.default = lambda seen: release.wait(30) and answer
        pool.submit(ask)
        provider.wait_for(6)
        with pytest.raises(anthropic.RateLimitError, match="running calls") as refused:
            ask()
        release.set()
    headers = refused.value.response.headers
    assert (headers["retry-after"], headers["x-should-retry"]) == ("2", "true")


def test_an_instance_whose_budget_is_reserved_is_not_waited_for(gateway, provider, monkeypatch):
    monkeypatch.setattr(admission, "WAIT_SECONDS", 600)
    answer = CLAUDE.says("Hi", stream=False)
    provider.answer(slowly(answer, 60), answer)
    first, second = (instance_on("anthropic", provider, title=t, **OUTPUT) for t in "ab")
    Budget.objects.create(scope="instance", subject=first.pk, max_usd=1)
    body = {"model": make_route(first, second), "messages": HI, "max_tokens": 3000}
    with gateway.connection("/messages", body | {"stream": True}):
        provider.wait_for(1)
        assert gateway.post("/messages", body).headers["x-gateway-instance"] == str(second.pk)
    eventually(lambda: UsageRecord.objects.count() == 2)


def test_history_that_the_provider_holds_is_reserved(gateway, provider, dollar):
    provider.default = GPT.says("Hi", stream=False, usage=(30_000, 5))
    body = {"model": model_on("openai-responses", provider, **INPUT), "input": "hi"}
    gateway.openai().responses.create(**body, store=False)
    body["previous_response_id"] = held_by_provider(gateway, LlmInstance.objects.get(), 30_005)
    provider.default = slowly(provider.default, 0.2)
    with ThreadPoolExecutor(10) as pool:
        replies = list(pool.map(lambda _: gateway.post("/responses", body), range(10)))
    assert sorted(reply.status_code for reply in replies) == [200] * 2 + [429] * 8
    assert Account.objects.get().usd == Decimal("0.9")


@pytest.mark.parametrize("unseen", ["history", "file"])
def test_input_of_unknown_size_holds_all_that_is_left(gateway, provider, dollar, unseen):
    provider.default = GPT.says("Hi", stream=False, usage=(30_000, 5))
    body = {"model": model_on("openai-responses", provider, **INPUT), "input": "hi"}
    gateway.openai().responses.create(**body, store=False)
    earlier = held_by_provider(gateway, LlmInstance.objects.get())
    file = {"type": "input_file", "file_url": f"{provider.url}/a.pdf"}
    body |= {
        "history": {"previous_response_id": earlier},
        "file": {"input": [{"role": "user", "content": [file]}]},
    }[unseen]
    provider.default = sse(60)
    with gateway.connection("/responses", body | {"stream": True}):
        provider.wait_for(2)
        assert Reservation.objects.get().usd == Decimal("0.7")
    eventually(lambda: not Reservation.objects.exists())


@pytest.mark.parametrize(
    ("wire", "path"),
    [
        ("anthropic", "/messages"),
        ("openai-responses", "/messages"),
        ("openai-responses", "/responses"),
        ("openai-chat", "/chat/completions"),
    ],
)
def test_a_pdf_is_reserved_by_its_pages(gateway, provider, dollar, wire, path):
    vendor, name = ("anthropic", "claude-haiku-4-5") if wire == "anthropic" else ("openai", "gpt-5")
    gates = ["native-pdf"] if wire == "anthropic" else []
    model = make_instance(
        vendor, provider.url, gates, wire=wire, **INPUT | {"model_name": name}
    ).slug
    provider.default = dialect(wire).says("Hi", stream=False)

    def status(pages):
        data = pdf(pages)
        file = {"filename": "a.pdf", "file_data": f"data:application/pdf;base64,{data}"}
        source = {"type": "base64", "media_type": "application/pdf", "data": data}
        field, block, more = {
            "/messages": ("messages", {"type": "document", "source": source}, {"max_tokens": 9}),
            "/responses": ("input", {"type": "input_file", **file}, {}),
            "/chat/completions": ("messages", {"type": "file", "file": file}, {}),
        }[path]
        body = {"model": model, field: [{"role": "user", "content": [block]}], **more}
        return gateway.post(path, body).status_code

    assert (status(34), status(30)) == (429, 200)


def test_a_pdf_for_gemini_is_reserved_by_its_pages(gateway, provider, dollar):
    model = make_instance("gemini", provider.url, **INPUT).slug
    provider.default = dialect("gemini").says("Hi", stream=False)

    def status(pages):
        file = {"mime_type": "application/pdf", "data": pdf(pages).replace("+", "-")}
        return gateway.gemini(model, {"contents": {"parts": {"inline_data": file}}}).status_code

    assert (status(170), status(150)) == (429, 200)


@pytest.mark.parametrize("via", ["passthrough", "translation", "agent"])
def test_a_call_whose_client_leaves_is_heard_out(gateway, provider, dollar, via):
    answer, release = CLAUDE.says("Hi", stream=False, usage=(10, 3000)), threading.Event()
    provider.default = lambda seen: release.wait(30) and answer
    instance = instance_on("anthropic", provider, **OUTPUT)
    model = instance.slug
    if via == "agent":
        gateway.key.agents.add(agent := make_agent(instance))
        model = f"agent/{agent.slug}"
    path = "/messages" if via == "passthrough" else "/chat/completions"
    with gateway.connection(path, {"model": model, "messages": HI, "max_tokens": 3500}):
        provider.wait_for(1)
    time.sleep(0.2)
    assert Reservation.objects.get().usd == Decimal("0.875")
    release.set()
    row = eventually(UsageRecord.objects.first)
    assert (row.status, row.estimated, row.cost_usd) == ("cancelled", False, Decimal("0.75"))
    assert (Account.objects.get().usd, Reservation.objects.count()) == (Decimal("0.75"), 0)


@pytest.mark.parametrize(("effort", "per_second"), [("high", 60), ("none", 0)])
def test_a_cut_stream_allows_for_hidden_reasoning(gateway, provider, effort, per_second):
    provider.default = sse(60)
    model = model_on("openai-responses", provider, model_name="gpt-5.1", gates=["reasoning-effort"])
    body = {"model": model, "input": "hi", "stream": True, "reasoning": {"effort": effort}}
    with gateway.connection("/responses", body):
        provider.wait_for(1)
        time.sleep(0.3)
    row = eventually(UsageRecord.objects.first)
    assert row.output_tokens == pytest.approx(per_second * row.latency_ms / 1000, abs=1.1)


def test_embeddings_may_outgrow_a_chats_reply_and_are_paid_for_if_unreadable(
    gateway, provider, monkeypatch
):
    monkeypatch.setattr("llm_instances.wires.framing.MAX_EVENT_BYTES", 1000)
    model, texts = model_on("openai-chat", provider, **INPUT), ["four" * 50] * 2
    data = [{"index": n, "embedding": [0.5] * 3072} for n in range(2)]
    provider.answer(
        Answer({"data": data, "usage": {"prompt_tokens": 100}}),
        Answer('{"data": [', cut=True),
        Answer({"data": data, "usage": {"prompt_tokens": 100, "gadgets": 1}}),
    )
    replies = [gateway.post("/embeddings", {"model": model, "input": texts}) for _ in range(3)]
    assert [reply.status_code for reply in replies] == [200, 502, 200]
    costs = UsageRecord.objects.order_by("pk").values_list("cost_usd", flat=True)
    assert list(costs) == [Decimal("0.001"), Decimal("0.00101"), None]
