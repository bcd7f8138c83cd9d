"""Keep the exchanges of a key that is open to review, each as a conversation of its own.

Clients send their whole history each time. The latest of it is kept as earlier turns, for
context, and only the last turn can be searched. Files are kept by name and type alone.
All text is encrypted. Where an operator has vetoed storage, the reason is kept in its place.
"""

import logging
import uuid
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from itertools import pairwise, takewhile

from django.utils import timezone
from msgspec import to_builtins
from msgspec.structs import replace

from agents.chat.contract import ChatReply
from agents.chat.store import dump, encode
from agents.models import Conversation, SearchEntry, Turn
from capabilities.ask import Ask
from capabilities.events import Reply
from capabilities.messages import File, Json, Message, Part, Text, ToolResult
from capabilities.plan import Request
from capabilities.resolver import resolve
from capabilities.target import Target
from capabilities.verdicts import Status, Verdict
from llm_instances.wires import wires
from llm_instances.wires.errors import ProviderError
from llm_instances.wires.framing import ServerSentEvents
from turing.core import backlog, statements
from turing.core.encryption import encrypt
from turing.core.problems import Problem
from turing.gateway import losses, vetoes
from turing.gateway.request import GatewayRequest

logger = logging.getLogger(__name__)

EARLIER_TURNS = 10
UNREADABLE = "[The request's messages are in a form that Turing cannot read.]"


class PendingExchange(backlog.Deferred):
    suffix = ".exchange"

    id: uuid.UUID
    conversation: dict[str, str]
    began_at: datetime
    turns: list[dict[str, str]]

    def write(self) -> None:
        if Conversation.objects.filter(pk=self.id).exists():
            return
        began: Json = {"created_at": self.began_at}
        statements.insert(Conversation, id=self.id, **began, **self.conversation)
        for number, fields in enumerate(self.turns, 1):
            turn = began | fields | {"id": uuid.uuid4(), "conversation_id": self.id}
            statements.insert(Turn, number=number, lease_until=self.began_at, **turn)
        SearchEntry.add(Turn(**turn))


async def serve(
    incoming: GatewayRequest,
    answer: Callable[[GatewayRequest], Awaitable[None]],
    as_problem: Callable[[BaseException], Problem],
) -> None:
    """Answer a request, and then keep it, however it has ended."""
    began_at, status, problem = timezone.now(), Turn.Status.CANCELLED, None
    veto = await vetoes.on_model(incoming.key, incoming.features.model)
    incoming.sent, incoming.exchange_id = [], str(uuid.uuid4())
    try:
        await answer(incoming)
        status = Turn.Status.DONE
    except Exception as error:
        status, problem = Turn.Status.FAILED, as_problem(error)
        raise problem from None
    finally:
        try:
            # An overflow may have led to an instance that is not behind the model.
            if incoming.instance_id in incoming.closed_instances:
                veto = vetoes.ON_INSTANCE
            kept = _pack(incoming, began_at, status, problem, veto)
            await backlog.store(lambda: kept)
        except Exception:  # the client has its answer, or its own error to hear of
            logger.exception("An exchange of the key %s cannot be kept.", incoming.key.pk)


def _pack(
    incoming: GatewayRequest, began_at: datetime, status: str, problem: Problem | None, veto: str
) -> PendingExchange:
    system, sent = _prompt(incoming)
    reply = _as_received(incoming)
    if veto:
        system, sent = "", [Message("user", [Text(f"[The text was not kept. {veto}]")])]
        reply = replace(reply, message=Message("assistant", []), citations=[])
        # A provider's error may quote the prompt.
        problem = problem and Problem(problem.status, problem.code, "The request failed.")
    made = [reply.message] if reply.message.parts else []
    *earlier, last = _turns(sent)
    left_out, earlier = earlier[:-EARLIER_TURNS], earlier[-EARLIER_TURNS:]
    lost = _verdicts(incoming)
    told = ChatReply(
        llm_instance_id=incoming.instance_id,
        model=reply.model or incoming.features.model,
        text=reply.message.text,
        citations=reply.citations,
        degraded=lost,
        usage=replace(reply.usage, cost_usd=incoming.payer.cost_usd),
        finish_reason="error" if problem else reply.finish or status,
    )
    notes = {"system": system, "turnsLeftOut": len(left_out)}
    beside: Json = {"notes": notes} | ({"error": problem.document} if problem else {})
    outcome = to_builtins(told, builtin_types=[Decimal]) | beside
    turns = [(Turn.Status.DONE, messages, b"") for messages in earlier]
    return PendingExchange(
        uuid.UUID(incoming.exchange_id),
        {
            "key_id": incoming.payer.key_id,
            "review_id": str(incoming.key.review_id),
            "end_user_id": incoming.end_user_id,
        },
        began_at,
        [
            {
                "status": state,
                "messages_json": _sealed(_dump(messages)),
                "reply_json": _sealed(saved),
            }
            for state, messages, saved in (*turns, (status, [*last, *made], encode(outcome)))
        ],
    )


def _sealed(data: bytes) -> str:
    return encrypt(data) if data else ""


def _prompt(incoming: GatewayRequest) -> tuple[str, list[Message]]:
    try:
        return incoming.prompt.system, incoming.prompt.messages
    except Problem:  # what we cannot read, the provider still may
        return "", [Message("user", [Text(UNREADABLE)])]


def _as_received(incoming: GatewayRequest) -> Reply:
    """Read back what the client was sent, which is the same whoever answered, and however."""
    dialect, stream = incoming.dialect, incoming.features.stream
    target = Target(title="", model="", vendor="", wire=dialect.wire, family=dialect.family)
    request = Request(plan=resolve(Ask(), target), messages=(), stream=stream)
    decoder = wires()[dialect.wire].decoder(request)
    payloads = incoming.sent or []
    with suppress(ProviderError):  # a reply that broke off is kept as far as it came
        if stream:
            framing = ServerSentEvents()
            payloads = [payload for frames in payloads for payload in framing.feed(frames)]
        decoder.read(payloads, whole=not stream)
        if stream:
            decoder.read_end()
    return decoder.result()


def _turns(messages: list[Message]) -> list[list[Message]]:
    """Split a history where the user speaks. Every turn begins so, if need be with nothing."""
    if not messages or messages[0].role != "user":
        messages = [Message("user", []), *messages]
    roles = ["", *(message.role for message in messages)]
    starts = [n for n, (before, role) in enumerate(pairwise(roles)) if role == "user" != before]
    turns = [messages[start:end] for start, end in pairwise([*starts, len(messages)])]
    return list(map(_with_one_question, turns))


def _with_one_question(turn: list[Message]) -> list[Message]:
    asked = list(takewhile(lambda message: message.role == "user", turn))
    parts = [part for message in asked for part in message.parts]
    return [Message("user", parts), *turn[len(asked) :]]


def _verdicts(incoming: GatewayRequest) -> list[Verdict]:
    """What X-Gateway-Degraded says, under capabilities' keys where it names one."""
    keys = {losses.dropped(each.name): key for key, each in incoming.features.wanted.items()}
    return [
        Verdict(
            keys.get(value) or value.rpartition("_")[0],
            Status.DROPPED if value.endswith("_dropped") else Status.REPLACED,
            None,
            why,
        )
        for value, why in list(incoming.losses().items())[: losses.MAX_ENTRIES]
    ]


def _dump(messages: list[Message]) -> bytes:
    """Without providers' opaque state, which nobody will send back."""
    plain = [Message(each.role, list(map(_without_content, each.parts))) for each in messages]
    return dump(plain).encode()


def _without_content(part: Part) -> Part:
    if isinstance(part, ToolResult):
        return replace(part, files=[File(file.media_type, file.name) for file in part.files])
    return File(part.media_type, part.name) if isinstance(part, File) else part
