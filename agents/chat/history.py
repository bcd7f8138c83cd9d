"""What the model is sent of a conversation's earlier turns."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field

from agents import files
from agents.models import Conversation, Turn
from agents.models.conversation import decode_messages
from capabilities.messages import File, Json, Message, Part, Text
from capabilities.verdicts import Reason, Status, Verdict
from llm_instances.wires.causes import Cause, classify
from turing.core import db

# After any other cause, the same message may well be answered next time.
REFUSALS = (Cause.BAD_REQUEST, Cause.CONTEXT_OVERFLOW, Cause.POLICY, Cause.UNKNOWN)


@dataclass
class History:
    messages: list[Message] = field(default_factory=list)
    # What is left out or missing. A refusal is mentioned until the model has answered again.
    verdicts: list[Verdict] = field(default_factory=list)


def before(turn: Turn, message: Message) -> History:
    """Read the turns before this one, whose own message is `message`."""
    past, refusals = _earlier(turn)
    missing = files.load(past)
    return History(_without_repeats(past, message), [*refusals, *missing])


async def abefore(turn: Turn, message: Message) -> History:
    """As `before`, with no thread of the database's waiting for a file."""

    def read() -> tuple[list[Message], list[Verdict], files.Found]:
        past, refusals = _earlier(turn)
        return past, refusals, files.find(past)

    past, refusals, found = await db.run(read)
    missing = await files.read_in(found) if found else []
    return History(_without_repeats(past, message), [*refusals, *missing])


def _earlier(turn: Turn) -> tuple[list[Message], list[Verdict]]:
    earlier = Turn.objects.filter(conversation_id=turn.conversation_id, number__lt=turn.number)
    past: list[Message] = []
    unanswered: dict[int, Message] = {}
    refused: list[int] = []
    for number, stored, status in earlier.values_list("number", "messages_json", "status"):
        messages = decode_messages(stored)
        if len(messages) > 1 or status == Turn.Status.DONE:
            past += [*unanswered.values(), *messages]
            unanswered, refused = {}, []
        elif status == Turn.Status.FAILED and is_refusal(_error(earlier.get(number=number))):
            # Refused twice with the same unanswered messages: one of those may be the cause.
            suspects = [n for n in unanswered if refused and n < max(refused)]
            unanswered = {n: kept for n, kept in unanswered.items() if n not in suspects}
            refused += [*suspects, number]
        else:
            unanswered[number] = messages[0]
    past += unanswered.values()
    return past, list(map(left_out, sorted(refused)))


def keep_variables(turn: Turn, supplied: dict[str, str]) -> dict[str, str]:
    """Add to the variables that the turn's conversation has, and return them all."""
    row = Conversation.objects.filter(pk=turn.conversation_id)
    kept: dict[str, str] = json.loads(row.values_list("variables_json", flat=True).first() or "{}")
    if supplied:
        row.update(variables_json=json.dumps(kept | supplied))
    return kept | supplied


def is_refusal(error: Json) -> bool:
    """Whether a turn's problem document says that the provider refused what it was sent."""
    if "providerStatus" not in error:
        return False
    # Turns from before causes were stored have only the provider's own words.
    cause = error.get("cause") or classify(
        [error["code"]], error["detail"], error["providerStatus"]
    )
    return cause in REFUSALS


def left_out(number: int) -> Verdict:
    return Verdict(
        "history",
        Status.ACTIVE,
        Reason.PROVIDER_FAILED,
        f"The provider refused message {number}, so it is left out of later requests.",
        "Send it again in other words, or without the attachment that was refused.",
    )


def _error(turn: Turn) -> Json:
    return dict((turn.reply or {}).get("error", {}))


def _without_repeats(past: Sequence[Message], message: Message) -> list[Message]:
    """Drop from each unanswered message what the user sent again before the next answer."""
    kept, resent = [], set(map(_content, message.parts))
    for earlier in reversed(past):
        if earlier.role != "user":
            resent = set()
            kept.append(earlier)
        elif parts := [part for part in earlier.parts if _content(part) not in resent]:
            resent.update(map(_content, parts))
            kept.append(Message("user", parts))
    return kept[::-1]


def _content(part: Part) -> object:
    if isinstance(part, File):
        return part.name, part.data
    return part.text.strip() if isinstance(part, Text) else id(part)
