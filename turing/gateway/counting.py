"""POST /v1/messages/count_tokens: the provider's count where it has one, else an estimate."""

from capabilities.registry import registry
from llm_instances import transport
from llm_instances.budgets.admission import admit_free
from llm_instances.usage import estimates
from llm_instances.wires.dialect import encode
from llm_instances.wires.errors import ProviderError
from turing.gateway import losses, passthrough
from turing.gateway.dispatch import ranked
from turing.gateway.inquiry import Inquiry
from turing.gateway.models.key import AGENT_PREFIX

ESTIMATED = {losses.adjusted("count_tokens"): "The model has no counter, so this is an estimate."}


async def serve(inquiry: Inquiry) -> None:
    inquiry.wish.stream, inquiry.exchange.stream_headers = False, None
    await admit_free(vars(inquiry.payer))
    if not inquiry.wish.model.startswith(AGENT_PREFIX):
        channel, offer = (await ranked(inquiry))[0]
        connection, counter = channel.connection, registry()["token-counting"]
        target = connection.target
        if offer.passthrough and counter.fits(target) and counter.allowed(target):
            call, _, lost = await passthrough.prepare(inquiry, offer)
            losses.accept(inquiry.key, lost)
            call.path += "/count_tokens"
            for name in ("max_tokens", "stream"):
                (call.body or {}).pop(name, None)
            try:
                counted = await transport.fetch(connection, call)
            except ProviderError as error:
                if error.status not in (404, 405):
                    raise connection.explained(error) from None
            else:
                inquiry.losses = lambda: lost
                # Bedrock's name for it.
                total = {"input_tokens": counted["inputTokens"]} if "inputTokens" in counted else {}
                return await inquiry.end(encode(total or counted))
    losses.accept(inquiry.key, ESTIMATED)
    estimate = estimates.count(inquiry.prompt.system, inquiry.wish.tools, inquiry.prompt.messages)
    inquiry.losses = lambda: ESTIMATED
    return await inquiry.end(encode({"input_tokens": estimate}))
