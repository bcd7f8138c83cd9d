"""Turns as Messages and Converse both see them: two roles that alternate."""

from collections.abc import Callable, Sequence

from capabilities.messages import Json, Message


def alternating(
    messages: Sequence[Message], write: Callable[[Message, bool], list[Json]]
) -> list[Json]:
    """Neighbours of one role are joined. `write` is told whether a message's turn is over."""
    start = turn_start(messages)
    joined: list[Json] = []
    for index, message in enumerate(messages):
        role = "assistant" if message.role == "assistant" else "user"
        blocks = write(message, index < start)
        if joined and joined[-1]["role"] == role:
            joined[-1]["content"] += blocks
        elif blocks:
            joined.append({"role": role, "content": blocks})
    return joined


def turn_start(messages: Sequence[Message]) -> int:
    """The index after the last user message that does not ride along with tool results."""
    start, answering = 0, False
    for index, message in enumerate(messages):
        if message.role != "user":
            answering = message.role == "tool"
        elif not answering:
            start = index + 1
    return start
