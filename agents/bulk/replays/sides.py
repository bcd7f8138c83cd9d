"""What is shown of an answer, old or new."""

from collections.abc import Collection
from decimal import Decimal

import msgspec

from agents.bulk.evals.evidence import marked
from agents.chat.contract import CamelStruct, ChatReply
from agents.chat.store import saved_reply
from agents.chat.trace import Trace
from agents.models import Turn
from capabilities.messages import Json
from capabilities.registry import registry
from capabilities.verdicts import Verdict


class Call(CamelStruct):
    """`source` is where its result came from: the tool, the provider, the record or nowhere."""

    name: str
    arguments: Json
    source: str

    @property
    def shown_arguments(self) -> str:
        return msgspec.json.encode(self.arguments).decode()


class Side(CamelStruct):
    revision: int | None
    model: str
    text: str
    error: str
    tool_calls: list[Call]
    fired: list[str]  # the capabilities that are not called, and those that the provider ran
    degraded: list[Verdict]
    cost_usd: Decimal | None
    latency_ms: int | None

    @property
    def fired_labels(self) -> list[str]:
        return [registry()[key].label if key in registry() else key for key in self.fired]


decode = msgspec.json.Decoder(Side).decode


def old(turn: Turn) -> Side:
    reply = saved_reply(turn)
    texts = [*(run["text"] for run in turn.notes.get("earlier", ())), reply.text]
    reply.text, reply.revision = "\n\n".join(filter(None, texts)), turn.revision
    calls = [entry for entry in Trace(turn.trace_json).entries if entry["type"] == "model_call"]
    active = {key for call in calls for key in call["active"]}
    latency = sum(call.get("durationMs", 0) for call in calls) if calls else None
    return of(reply, active, latency, (turn.reply or {}).get("error", {}).get("detail", ""))


def of(
    reply: ChatReply,
    active: Collection[str],
    latency_ms: int | None,
    error: str,
    recorded: Collection[str] = (),
    refused: Collection[str] = (),
) -> Side:
    """`recorded` and `refused` are the ids of the calls that did not run."""
    sources = dict.fromkeys(recorded, "record") | dict.fromkeys(refused, "nowhere")
    calls = [
        Call(c.name, c.arguments, "provider" if c.by_provider else sources.get(c.id, "tool"))
        for c in reply.tool_calls
    ]
    functions = {c.function for c in reply.tool_calls if c.by_provider and not c.is_error}
    known = [registry()[key] for key in active if key in registry()]
    native = {c.key for c in known if c.is_native_tool and c.function in functions}
    fired = sorted(native | marked(active, reply))
    usage = reply.usage
    cost = usage.cost_usd if usage.input_tokens or not error else Decimal(0)
    return Side(
        reply.revision,
        reply.model,
        reply.text,
        error,
        calls,
        fired,
        reply.degraded,
        cost,
        latency_ms,
    )
