"""Join the streamed pieces of tool calls and reasoning, however a server sends them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import msgspec

from capabilities.messages import Json
from llm_instances.wires.decoder import string

_GROWING = ("text", "summary")


@dataclass
class PartialCall:
    id: str
    given_id: str
    index: int | None
    name: str = ""
    pieces: list[str] = field(default_factory=list)
    is_custom: bool = False  # then its pieces are free text
    sent: int = 0  # how many of them have been passed on
    # Such as Gemini's thought signature, which must go back on the same call.
    extra: Json = field(default_factory=dict)

    @property
    def arguments(self) -> str:
        return "".join(self.pieces).strip()

    def is_followed_by(self, name: str, arguments: str) -> bool:
        """Whether a piece with no id of its own starts another call. Some repeat the name."""
        if not (name and self.name):
            return False
        closed = bool(self.pieces) and self.pieces[-1].rstrip().endswith("}")
        return name != self.name or (closed and arguments.lstrip().startswith("{"))


class CallJoiner:
    def __init__(self, new_id: Callable[[str], str]) -> None:
        self.new_id = new_id
        self.calls: list[PartialCall] = []
        self.by_index: dict[int | None, PartialCall] = {}
        self.by_id: dict[str, PartialCall] = {}

    def add(self, piece: Json, *, whole: bool) -> tuple[PartialCall, str]:
        """The call that a piece belongs to, and what the piece adds to its arguments."""
        function = piece.get("function") or {}
        if custom := piece.get("custom"):
            function = {"name": custom.get("name"), "arguments": custom.get("input")}
        given, index, name = (
            string(piece.get("id")),
            piece.get("index"),
            string(function.get("name")),
        )
        arguments = _as_text(function.get("arguments"))
        call = None if whole else self._continued(given, index, name)
        if call is None or call.is_followed_by(name, arguments):
            call = self.by_id[given] = PartialCall(self.new_id(given), given, index)
            self.calls.append(call)
        self.by_index[index] = self.by_index[None] = call
        call.name = call.name or name
        call.is_custom |= bool(custom)
        if arguments:
            call.pieces.append(arguments)
        if extra := piece.get("extra_content"):
            call.extra = {"extra_content": extra}
        return call, arguments

    def _continued(self, given: str, index: int | None, name: str) -> PartialCall | None:
        call = self.by_index.get(index)
        if not given or (call and call.given_id == given):
            return call
        call = self.by_id.get(given)
        # Some servers give every call the same id, and tell them apart by index alone.
        return None if call and name and call.index != index else call


def _as_text(arguments: Any) -> str:
    if arguments is None or isinstance(arguments, str):
        return arguments or ""
    return msgspec.json.encode(arguments).decode()


class ReasoningBuffer:
    """Collects a reply's reasoning, in the form in which its host will want it back."""

    def __init__(self) -> None:
        self.fields: dict[str, list[str]] = {}
        # OpenRouter's `reasoning_details`, each with the pieces of its text.
        self.details: list[tuple[Json, list[str]]] = []
        # Mistral's `thinking` chunks.
        self.chunk: Json = {}
        self.chunk_pieces: list[str] = []

    def read(self, delta: Json, *, whole: bool) -> str:
        """The text that a delta adds. A host may send the same text in several fields."""
        shown = ""
        for name in ("reasoning_content", "reasoning"):
            if isinstance(text := delta.get(name), str):
                self.fields.setdefault(name, []).append(text)
                shown = shown or text
        detailed = [self._detail(detail, whole) for detail in delta.get("reasoning_details") or ()]
        return shown or "".join(detailed)

    def read_chunk(self, chunk: Json) -> str:
        inner = chunk.get("thinking") or ""
        text = inner if isinstance(inner, str) else "".join(p.get("text", "") for p in inner)
        self.chunk |= {name: value for name, value in chunk.items() if value is not None}
        self.chunk_pieces.append(text)
        return text

    def echo(self, text: str) -> Json:
        """The content and reasoning fields of the assistant message."""
        echo: Json = {"content": text or None}
        echo |= {name: "".join(pieces) for name, pieces in self.fields.items()}
        if self.details:
            echo["reasoning_details"] = [
                detail
                | {name: "".join(pieces) for name in _GROWING if detail.get(name) is not None}
                for detail, pieces in self.details
            ]
        if self.chunk:
            thinking = [{"type": "text", "text": "".join(self.chunk_pieces)}]
            echo["content"] = [self.chunk | {"thinking": thinking}]
            echo["content"] += [{"type": "text", "text": text}] if text else []
        return echo

    def _detail(self, detail: Json, whole: bool) -> str:
        text = string(detail.get("text") or detail.get("summary"))
        if whole or not self._continues(detail):
            self.details.append((dict(detail), []))
        joined, pieces = self.details[-1]
        joined |= {name: value for name, value in detail.items() if value}
        pieces.append(text)
        return text

    def _continues(self, detail: Json) -> bool:
        last = self.details[-1][0] if self.details else None
        return (
            last is not None
            and all(last.get(name) == detail.get(name) for name in ("type", "index"))
            and "data" not in detail
            and not last.get("signature")
        )
