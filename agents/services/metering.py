"""A Perplexity search in the budgets and the ledger: a call that no instance made."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import lru_cache

from agents.services.models import Service
from agents.tools.base import ToolError
from capabilities.ask import Ask, Sampling
from capabilities.events import Finish, Reply
from capabilities.messages import Message, Text
from capabilities.plan import Plan, Request
from capabilities.resolver import resolve
from llm_instances.connection import Connection
from llm_instances.models import LlmInstance
from llm_instances.usage.ledger import Payer
from llm_instances.usage.meter import Outcome
from llm_instances.wires.errors import ProviderError
from turing.core.outbound import OutboundError
from turing.core.problems import Problem


@asynccontextmanager
async def metered(payer: Payer, service: Service, model: str, query: str) -> AsyncIterator[Reply]:
    """Raises `ToolError` if a budget refuses. Put the search's usage into the reply."""
    fee = service.option("searchesPerThousand") if model == "search" else None
    connection, plan = _stand_in(model, fee)
    request = Request(plan=plan, messages=[Message("user", [Text(query)])])
    try:
        hold = await payer.admit(connection, request)
    except Problem as refusal:
        raise ToolError(_explained(refusal, service)) from None
    reply, started, status, failure = Reply(), time.monotonic(), "error", None
    try:
        yield reply
        status, reply.finish = "ok", Finish.STOP
    except asyncio.CancelledError:
        status = "cancelled"
        raise
    except (ToolError, OutboundError) as error:
        failure = ProviderError(str(error))
        raise
    finally:
        seconds = time.monotonic() - started
        outcome = Outcome(status, reply, status != "error", seconds, failure, hold=hold)
        await payer.record(connection, request, outcome)


def _explained(refusal: Problem, service: Service) -> str:
    if refusal.code != "price_unknown":
        return refusal.detail
    return (
        f"A budget in dollars covers this search, and its price on “{service}” is unknown. An "
        "operator can let that budget allow unpriced calls, or give the search API its price."
    )


@lru_cache(32)
def _stand_in(model: str, fee: float | None) -> tuple[Connection, Plan]:
    connection = replace(LlmInstance(vendor="perplexity", model_name=model).connection(), id="")
    if fee is not None:
        connection = replace(connection, prices={"inputPerMillion": 0, "requestsPerThousand": fee})
    sampling = Sampling(max_output_tokens=0 if model == "search" else None)
    return connection, resolve(Ask(sampling=sampling), connection.target)
