"""A dataset from saved conversations: a row for each, which expects its last answer."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import groupby
from operator import attrgetter
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User

from agents.bulk.datasets import importing
from agents.bulk.datasets.mapping import CHAT
from agents.bulk.datasets.models import Dataset
from agents.bulk.datasets.reading import records
from agents.bulk.datasets.reading.base import UnreadableFile
from agents.models import Agent
from agents.models.conversation import Conversation, Turn
from agents.readings import record_reading
from capabilities.messages import File, Message

SOURCE = "conversations"
# The column that names where a row came from, by which erasure finds it.
CONVERSATION = "conversation"


def from_conversations(
    dataset: Dataset,
    user: User,
    agent: Agent | None = None,
    since: date | None = None,
    ids: Sequence[UUID] | None = None,
) -> Dataset:
    # Every author can read a dataset, so even a superuser takes another's chat only by its id.
    chosen = Conversation.objects.filter(user=user)
    if ids is not None:
        chosen = Conversation.objects.visible_to(user).filter(pk__in=ids)
        if missing := set(ids) - set(chosen.values_list("pk", flat=True)):
            raise UnreadableFile(f"There is no conversation {min(missing)}.", SOURCE)
        record_reading(user, chosen, "add to a dataset")
    if agent:
        chosen = chosen.filter(agent=agent)
    if since:
        chosen = chosen.filter(created_at__date__gte=since)
    turns = (
        Turn.objects.filter(conversation__in=chosen, status=Turn.Status.DONE)
        .order_by("conversation__created_at", "conversation_id", "number")
        .only("conversation", "messages_json")
    )

    def rows() -> Iterator[tuple[int, Any]]:
        taken = 0
        for pk, stored in groupby(turns.iterator(200), attrgetter("conversation_id")):
            if chat := chat_of([turn.messages for turn in stored]):
                taken += 1
                yield taken, {CHAT: chat, CONVERSATION: str(pk)}
        why = "no finished answer, or a file attached"
        if not taken:
            cause = f"None of your conversations matches, bar those with {why}."
            raise UnreadableFile(cause, SOURCE)
        if left := chosen.count() - taken:
            table.notes.append(f"Conversations left out for having {why}: {left:,}.")

    table = records.table(rows(), "Conversation", SOURCE)
    return importing.store(dataset, table, SOURCE)


def chat_of(turns: list[list[Message]]) -> list[dict[str, str]]:
    """Each turn's question and final answer. Empty if a question needs its file to make sense."""
    chat = []
    for messages in turns:
        question = next((message for message in messages if message.role == "user"), None)
        answers = [message.text for message in messages if message.role == "assistant"]
        if question and any(isinstance(part, File) for part in question.parts):
            return []
        if question and answers and answers[-1]:
            chat.append({"role": "user", "content": question.text})
            chat.append({"role": "assistant", "content": answers[-1]})
    return chat
