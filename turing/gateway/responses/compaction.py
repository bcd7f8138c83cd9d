"""POST /v1/responses/compact: any model sums a conversation up, in an ordinary metered call."""

from typing import Self

from capabilities.messages import Json
from llm_instances.wires.dialect import encode
from llm_instances.wires.fields import only, without
from llm_instances.wires.openai_responses.inbound.functions import BRING_TOOLS, CALLS
from llm_instances.wires.openai_responses.inbound.items import (
    as_listed,
    kind_of,
    new_id,
    parts_of,
)
from turing.core.problems import Problem
from turing.core.web.exchange import Exchange
from turing.gateway.models import Key
from turing.gateway.request import GatewayRequest, reading
from turing.gateway.responses import summaries
from turing.gateway.responses.history import History
from turing.gateway.responses.request import ResponsesRequest

TASK = (
    "Everything above is about to be replaced by your summary of it, from which the conversation "
    "will go on. Write that summary now, and nothing else; call no tool. Keep what the user wants "
    "and has ruled out, what was decided, what tools returned that still matters, what is done "
    "and what remains. Quote names, numbers, paths and the user's latest request exactly."
)
# They shape the conversation's next answer, and would spoil a summary.
_FOR_THE_ANSWER = ("tools", "tool_choice", "parallel_tool_calls", "text", "stream")


class CompactionRequest(ResponsesRequest):
    @classmethod
    async def open(cls, exchange: Exchange, key: Key, raw: bytes, **in_path: object) -> Self:
        self = await super().open(exchange, key, raw, **in_path)
        if not (self.history.entries or self.history.held_id):
            raise Problem(400, "invalid_request", "input: there is nothing to compact.")
        return self

    @classmethod
    def to_send(cls, body: Json, known: History) -> Json:
        with reading:
            left_out = set(map(id, _waiting_calls(known.items)))
        items = [item for item in known.items if id(item) not in left_out]
        # A provider refuses reasoning without the item that followed it.
        while items and kind_of(items[-1]) == "reasoning":
            items.pop()
        asked = without(super().to_send(body, known), *_FOR_THE_ANSWER)
        return asked | {"input": [*items, {"role": "user", "content": TASK}], "store": False}

    async def end(self, last: bytes) -> None:
        response, items = self.outcome.response or {}, self.history.items
        summary = _text(response.get("output") or [])
        if response.get("status") != "completed" or not summary.strip():
            detail = "The model gave no whole summary, so keep the conversation as it is."
            raise Problem(502, "compaction_failed", detail)
        output = [
            *(as_listed(item, new_id("item")) for item in items if _is_standing(item)),
            summaries.seal(self.payer.key_id, summary),
            *(as_listed(item, new_id("item")) for item in _waiting_calls(items)),
        ]
        head = {"id": new_id("resp"), "object": "response.compaction", "output": output}
        await GatewayRequest.end(self, encode(head | only(response, "created_at", "usage")))


def _is_standing(item: Json) -> bool:
    """Whether an item gives instructions or tools, which must hold afterwards word for word."""
    return item.get("role") in ("system", "developer") or kind_of(item) == BRING_TOOLS[0]


def _waiting_calls(items: list[Json]) -> list[Json]:
    """The calls whose output the client has yet to send."""
    answered = {i.get("call_id") or i.get("id") for i in items if kind_of(i).endswith("_output")}
    calls = (i for i in items if kind_of(i) in CALLS and i.get("execution") != "server")
    return [call for call in calls if call.get("call_id") not in answered]


def _text(output: list[Json]) -> str:
    parts = (part for item in output if kind_of(item) == "message" for part in parts_of(item))
    return "\n\n".join(part["text"] for part in parts if part["type"] == "output_text")
