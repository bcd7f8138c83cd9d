"""Whatever is paid for is refused by a full budget, or leaves exactly one usage row."""

import asyncio
from functools import partial
from importlib import import_module

import pytest
from asgiref.sync import sync_to_async

from agents.tools.base import ToolError
from agents.tools.services import perplexity, speech
from capabilities.catalog.openai.turn_owners import REALTIME_VOICE
from capabilities.messages import File
from llm_instances import embeddings, hearing_out, realtime, reranking, transport
from llm_instances.budgets.models import Budget, Reservation
from llm_instances.calls import ModelCall
from llm_instances.usage.ledger import Payer
from llm_instances.usage.media import MediaPurchase, Quantity
from llm_instances.usage.meter import Metered, Purchase
from llm_instances.usage.models import UsageRecord
from llm_instances.wires.base import Call
from llm_instances.wires.errors import ProviderError
from tests.support.calls import Run, connect, request_for
from tests.support.dialects import anthropic
from tests.support.provider import Answer
from tests.support.tool_services import make_service, wav
from turing.core.problems import Problem

service = sync_to_async(make_service)


async def chat(provider, payer):
    connection = connect("anthropic", url=provider.url)
    await ModelCall(connection, request_for(connection), Run().emit, payer).run()


async def embed(provider, payer):
    await embeddings.embed(connect("openai", "m", provider.url), ["a"], payer)


async def rerank(provider, payer):
    await reranking.rerank(connect("openai-compatible", "m", provider.url), "q", ["a"], payer)


async def voice(provider, payer):
    connection = connect("openai", url=provider.url)
    request = request_for(connection)
    request.plan.active[REALTIME_VOICE.key] = {}
    await realtime.mint(connection, request, payer)


async def search(provider, payer):
    await perplexity.search(await service("perplexity", provider), "tides", {}, payer)


async def speak(provider, payer):
    await speech.speak(await service("speech", provider), "Hi", payer)


async def transcribe(provider, payer):
    file = File("audio/wav", "a.wav", wav())
    await speech.transcribe(await service("transcription", provider), file, payer)


async def draw(provider, payer):
    connection = connect("openai", "gpt-image-2", provider.url)
    purchase = MediaPurchase(connection, "images", Quantity())
    fetch = partial(transport.fetch, connection, Call("/images/generations", {}))
    await Metered(payer, purchase).run(fetch, to_its_end=False)


# Each way to spend money: what it buys, and its provider's good answer.
PAID = {
    chat: ("ChatPurchase", anthropic.says("Hi", stream=False).body),
    embed: ("EmbeddingPurchase", {"data": [{"index": 0, "embedding": [1.0]}]}),
    rerank: ("RerankPurchase", {"results": [{"index": 0, "relevance_score": 1}]}),
    draw: ("MediaPurchase", {"data": []}),
    voice: ("VoicePurchase", {"value": "ek", "expires_at": 1}),
    search: ("ServicePurchase", {"output": []}),
    speak: ("ServicePurchase", b"ID3\x04" + bytes(100)),
    transcribe: ("ServicePurchase", {"text": "Hi"}),
}


def test_every_kind_of_purchase_is_tried_here():
    def kinds(base):
        return {name for kind in base.__subclasses__() for name in (kind.__name__, *kinds(kind))}

    import_module("turing.asgi")
    import_module("turing.urls")
    # A provider's batch is held and charged as a whole, which its own tests cover.
    untried = {"InstancePurchase", "BatchPurchase"}
    assert kinds(Purchase) - untried == {kind for kind, _ in PAID.values()}


@pytest.mark.parametrize("ending", ["ok", "error", "cancelled"])
@pytest.mark.parametrize("buy", PAID)
async def test_a_call_leaves_one_row_and_a_full_budget_refuses_the_next(
    transactional_db, upstream, provider, buy, ending
):
    await Budget.objects.acreate(scope="install", period="day", max_requests=1, max_tokens=10**6)
    provider.default = {
        "ok": Answer(PAID[buy][1]),
        "error": Answer({"error": {"message": "No."}}, status=400),
        "cancelled": Answer((60, {})),
    }[ending]
    payer = Payer(source="test")

    task = asyncio.create_task(buy(provider, payer))
    if ending == "cancelled":
        await asyncio.to_thread(provider.wait_for, 1)
        task.cancel()
    [result] = await asyncio.gather(task, return_exceptions=True)
    await hearing_out.finish()
    raised = {"ok": type(None), "error": ProviderError | ToolError}
    assert isinstance(result, raised.get(ending, asyncio.CancelledError))
    with pytest.raises((Problem, ToolError), match="0 more calls left"):
        await buy(provider, payer)

    [row] = [row async for row in UsageRecord.objects.all()]
    assert (row.status, "No." in row.error) == (ending, ending == "error")
    assert (len(provider.requests), await Reservation.objects.acount()) == (1, 0)
