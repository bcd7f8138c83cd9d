"""Carry a loop's own work, which its client never sees, over to that client's next request."""

import re
import secrets
from collections.abc import Callable, Sequence

import msgspec
from msgspec.structs import replace

from capabilities.messages import Message, Part, ToolCall, ToolResult
from turing.gateway import state

# The id of a call that was handed to the client: it names the work, and the call's place.
_HANDED = re.compile(r"call_turing_([0-9a-f]{24})\d+")


class Work(msgspec.Struct):
    """What the loop did for one request."""

    messages: list[Message]
    calls: dict[str, str] = {}  # the provider's id of each call, by the one that the client has
    turn_id: str = ""
    tokens: int = 0  # of the turn so far
    is_withheld: bool = False  # whether a veto has kept tools' results out of it


class Carrier:
    """Keeps work encrypted, for one key and one `owner`, such as an agent.

    A reply with calls for the client is found again by their ids. With `keeps_answers`, the tool
    work behind any other reply is found by the text of the conversation up to it.
    """

    def __init__(self, keeper: state.Keeper, owner: str, *, keeps_answers: bool = False) -> None:
        self.keeper = keeper
        self.scope = (str(keeper.key.pk), owner)
        self.keeps_answers = keeps_answers
        self.token = secrets.token_hex(12)
        self.handed: dict[str, str] = {}
        self.latest: Work | None = None  # behind the last reply in the history
        self.is_missing = False  # whether that reply had work which is no longer kept
        self._asked = ""

    def call_id(self, call_id: str) -> str:
        """The id for the client. A provider's own, such as "call_0", may recur elsewhere."""
        return self.handed.setdefault(call_id, f"call_turing_{self.token}{len(self.handed)}")

    async def restore(
        self, history: Sequence[Message], as_shown: Callable[[Message], Message]
    ) -> list[Message]:
        """The history, with the loop's own messages in place of the client's copies of them."""
        places = self._places(history)
        sealed = await self.keeper.kept_state([*places.values()]) if places else {}
        restored: list[Message] = []
        ids: dict[str, str] = {}
        done: set[str] = set()
        for position, message in enumerate(history):
            if message.role != "assistant":
                restored.append(replace(message, parts=[_answering(p, ids) for p in message.parts]))
                continue
            place = places.get(position, "")
            if place in done:  # a client may send each of a reply's calls in a message of its own
                continue
            work = msgspec.json.decode(sealed[place], type=Work) if place in sealed else None
            self.latest, self.is_missing = work, work.is_withheld if work else bool(_token(message))
            if work:
                restored += work.messages
                ids |= work.calls
            if work and work.calls:
                done.add(place)
            else:
                restored.append(as_shown(message))
        return restored

    async def keep_calls(self, made: list[Message], turn_id: str, tokens: int) -> None:
        work = Work([], {}, turn_id, tokens)
        has_results = any(isinstance(part, ToolResult) for m in made for part in m.parts)
        if self.keeper.state_veto():
            work.is_withheld = has_results
        elif has_results or state.is_opaque(made):  # or the client's own copy will do
            work.messages, work.calls = made, {new: old for old, new in self.handed.items()}
        await self.keeper.keep_state(
            state.digest(self.scope, self.token), msgspec.json.encode(work)
        )

    async def keep_answer(self, made: list[Message], text: str) -> None:
        """Keep the calls and results behind an answer, and nothing that the model said."""
        if self.keeps_answers and any(message.role == "tool" for message in made):
            steps = [
                Message(m.role, m.parts if m.role == "tool" else [*m.calls])
                for m in made
                if m.role == "tool" or m.calls
            ]
            await self.keeper.keep_state(
                self._after(self._asked, text), msgspec.json.encode(Work(steps))
            )

    def _places(self, history: Sequence[Message]) -> dict[int, str]:
        """Where the work behind each reply would be kept, by the reply's position."""
        places = {}
        for position, message in enumerate(history):
            if message.role == "user" and self.keeps_answers:
                self._asked = self._after(self._asked, message.text)
            elif token := _token(message):
                places[position] = state.digest(self.scope, token)
            elif message.role == "assistant" and self.keeps_answers:
                places[position] = self._after(self._asked, message.text)
        return places

    def _after(self, earlier: str, text: str) -> str:
        # Clients join a reply's blocks in their own ways.
        return state.digest(self.scope, earlier, "".join(text.split()))


def _token(message: Message) -> str:
    ids = (part.id for part in message.parts if isinstance(part, ToolCall))
    return next((found[1] for found in map(_HANDED.fullmatch, ids) if found), "")


def _answering(part: Part, ids: dict[str, str]) -> Part:
    if isinstance(part, ToolResult) and part.call_id in ids:
        return replace(part, call_id=ids[part.call_id])
    return part
