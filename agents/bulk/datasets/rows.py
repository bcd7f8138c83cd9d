"""What a row asks of an agent, and what it expects back."""

from collections.abc import Mapping
from typing import Literal

import msgspec

from agents.bulk.datasets.mapping import CHAT, EARLIER
from agents.bulk.datasets.models import Dataset
from agents.bulk.datasets.templating import fill, find, folded, placeholder
from capabilities.messages import Message, Text


class RowMessage(msgspec.Struct):
    """One message of a chat, as the `messages` column holds it."""

    role: Literal["system", "user", "assistant"]
    content: str


decode_chat = msgspec.json.Decoder(list[RowMessage]).decode


def messages_for(dataset: Dataset, values: Mapping[str, str]) -> list[Message]:
    """The template filled in or, if that is just `{{messages}}`, the chat in that column."""
    text = fill(dataset.input_template, values)
    if is_chat(dataset) and (chat := _messages(text)):
        while chat and chat[-1].role != "user":
            chat.pop()
        if chat:
            return chat
    earlier = values.get(find(EARLIER, dataset.columns))
    return [*(_messages(earlier) if earlier else ()), Message("user", [Text(text)])]


def is_chat(dataset: Dataset) -> bool:
    return folded(dataset.input_template).replace(" ", "") == placeholder(CHAT)


def expected_for(dataset: Dataset, values: Mapping[str, str]) -> str:
    column = dataset.expected_column
    return str(values.get(column if column in values else find(column, values), ""))


def _messages(text: str) -> list[Message]:
    try:
        chat = decode_chat(text)
    except (msgspec.DecodeError, RecursionError):
        return []
    # The system prompt is the agent's, so a row's own opens its first question.
    preface = [said.content for said in chat if said.role == "system"]
    messages = []
    for said in chat:
        if said.role == "user":
            messages.append(Message("user", [Text("\n\n".join([*preface, said.content]))]))
            preface = []
        elif said.role == "assistant":
            messages.append(Message("assistant", [Text(said.content)]))
    return messages
