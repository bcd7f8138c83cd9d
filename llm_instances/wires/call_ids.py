"""Ids for a reply's tool calls, of which no two in a conversation are the same."""

import secrets
from collections.abc import Sequence

from capabilities.messages import Message, ToolCall


class CallIds:
    def __init__(self, history: Sequence[Message] = ()) -> None:
        self.places: dict[str, int] = {}  # each id so far, and how many came before it
        self._unread = history  # until the first call, since most replies make none

    def __call__(self, given: str | None) -> str:
        """The provider's id, or a new one if it gave none or one that was used before."""
        for message in self._unread:
            for part in message.parts:
                if isinstance(part, ToolCall):
                    self.places.setdefault(part.id, len(self.places))
        self._unread = ()
        if not given or given in self.places:
            given = f"call_{secrets.token_hex(12)}"
        self.places[given] = len(self.places)
        return given
