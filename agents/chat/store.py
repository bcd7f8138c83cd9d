"""A turn as it is saved: its row, its messages and its files."""

from collections.abc import Sequence
from functools import partial

import msgspec
from django.core import serializers
from django.db.models.functions import Length
from msgspec.structs import replace

from agents import files
from agents.chat.contract import ChatReply
from agents.chat.trace import Trace
from agents.chat.transcript import Transcript
from agents.models import Conversation, StoredFile, Turn
from capabilities.messages import File, Json, Message, Part, ToolResult
from llm_instances.usage.ledger import Payer
from turing.core import backlog, statements, storage
from turing.core.problems import Problem
from turing.core.storage.discarding import discard

encode = msgspec.json.Encoder(decimal_format="number").encode


class PendingTurn(backlog.Deferred):
    suffix = ".turn"

    id: str
    fields: dict[str, str]

    def write(self) -> None:
        """A later save may have come first, and is not undone."""
        turn = Turn.objects.filter(pk=self.id, status=Turn.Status.RUNNING)
        if "status" not in self.fields:
            size = len(self.fields["messages_json"])
            turn = turn.alias(size=Length("messages_json")).filter(size__lt=size)
        turn.update(**self.fields)


class PendingFile(backlog.Deferred):
    suffix = ".file"

    conversation_id: str
    row: str  # as Django serializes it

    def write(self) -> None:
        [row] = [each.object for each in serializers.deserialize("json", self.row)]
        assert isinstance(row, StoredFile)
        if Conversation.objects.filter(pk=self.conversation_id).exists():
            row.save()
        else:
            discard(row.content.name)


class StoredTranscript(Transcript):
    def __init__(
        self, turn: Turn, payer: Payer, messages: list[Message], past: Sequence[Message]
    ) -> None:
        super().__init__(messages, past)
        self.trace = Trace(turn.trace_json)
        self.turn = turn
        self.payer = payer

    async def save(self) -> None:
        await self._update()

    async def keep(self, file: File) -> None:
        if file.data and not file.id:
            payer = self.payer
            owner = payer.user_id, payer.end_user_id, payer.conversation_id
            row = await storage.run(partial(files.store_content, file, *owner))
            await backlog.write(
                lambda _: row.save(force_insert=True),
                None,
                lambda: PendingFile(payer.conversation_id, serializers.serialize("json", [row])),
            )
            file.id, file.name = str(row.pk), row.name

    async def close(
        self, status: str, reply: ChatReply, problem: Problem | None, notes: Json
    ) -> None:
        outcome = encode(reply)
        if problem or notes:
            beside = {"error": problem and problem.document, "notes": notes}
            more = {name: value for name, value in beside.items() if value}
            outcome = encode(msgspec.json.decode(outcome) | more)
        await self._update(status=status, reply_json=outcome.decode())

    async def _update(self, **fields: str) -> None:
        fields |= {"messages_json": dump(self.messages), "trace_json": self.trace.dump()}
        await backlog.write(
            lambda _: statements.update(Turn, self.turn.pk, **fields),
            None,
            partial(PendingTurn, str(self.turn.pk), fields),
        )


def dump(messages: Sequence[Message]) -> str:
    """Encode messages as JSON, without the content of stored files."""
    slim = [replace(message, parts=[_slim(part) for part in message.parts]) for message in messages]
    return encode(slim).decode()


def _slim(part: Part) -> Part:
    if isinstance(part, ToolResult) and part.files:
        return replace(part, files=[_reference(file) for file in part.files])
    return _reference(part) if isinstance(part, File) else part


def _reference(file: File) -> File:
    return replace(file, data=b"", text="", warning="") if file.id else file


def saved_reply(turn: Turn) -> ChatReply:
    return msgspec.json.decode(turn.reply_json or "{}", type=ChatReply)
