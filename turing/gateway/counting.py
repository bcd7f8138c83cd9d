"""Counting a prompt's tokens: the provider's count where it has one, else an estimate."""

from llm_instances import transport
from llm_instances.budgets.admission import admit_free
from llm_instances.usage import estimates
from llm_instances.wires.dialect import encode
from llm_instances.wires.errors import ProviderError
from turing.gateway import losses, passthrough
from turing.gateway.dispatch import ranked
from turing.gateway.models.key import AGENT_PREFIX
from turing.gateway.request import GatewayRequest

ESTIMATED = {losses.adjusted("count_tokens"): "The model has no counter, so this is an estimate."}


async def serve(incoming: GatewayRequest) -> None:
    incoming.features.stream, incoming.exchange.stream_headers = False, None
    await admit_free(vars(incoming.payer))
    incoming.payer.is_admitted = True
    if not incoming.features.model.startswith(AGENT_PREFIX):
        failover, plans = await ranked(incoming)
        connection, dialect = failover.choose(), incoming.dialect
        planned, target = plans[connection], connection.target
        if planned.passthrough and dialect.has_counter(target):
            call, _, lost = await passthrough.prepare(incoming, planned, connection.id)
            losses.accept(incoming.key, lost)
            call.path, call.body = dialect.counting(target.model, call.body or {})
            try:
                counted = await transport.fetch(connection, call)
            except ProviderError as error:
                if error.status not in (404, 405):
                    raise connection.explained(error) from None
            else:
                incoming.losses = lambda: lost
                # Bedrock's name for it.
                total = dialect.counted(counted["inputTokens"]) if "inputTokens" in counted else {}
                return await incoming.end(encode(total or counted))
    losses.accept(incoming.key, ESTIMATED)
    estimate = estimates.count(
        incoming.prompt.system, incoming.features.tools, incoming.prompt.messages
    )
    incoming.losses = lambda: ESTIMATED
    return await incoming.end(encode(incoming.dialect.counted(estimate)))
