"""A Perplexity search in the ledger: a call to that vendor that no instance made."""

from dataclasses import replace
from functools import lru_cache

from capabilities.ask import Ask
from capabilities.events import Finish, Reply, Usage
from capabilities.messages import Message, Text
from capabilities.plan import Plan, Request
from capabilities.resolver import resolve
from llm_instances.connection import Connection
from llm_instances.models import LlmInstance
from llm_instances.usage.ledger import Payer
from llm_instances.usage.meter import Outcome


async def record(payer: Payer, model: str, query: str, usage: Usage, seconds: float) -> None:
    connection, plan = _stand_in(model)
    request = Request(plan=plan, messages=[Message("user", [Text(query)])])
    reply = Reply(usage=usage, finish=Finish.STOP)
    await payer.record(connection, request, Outcome("ok", reply, True, seconds, None))


@lru_cache(32)
def _stand_in(model: str) -> tuple[Connection, Plan]:
    connection = replace(LlmInstance(vendor="perplexity", model_name=model).connection(), id="")
    return connection, resolve(Ask(), connection.target)
