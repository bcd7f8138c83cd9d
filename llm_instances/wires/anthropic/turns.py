"""Turns and citable documents, as both Messages and Converse take them."""

from abc import ABC, abstractmethod

from capabilities.messages import Echo, File, Json, Message, Part, Source, ToolResult
from capabilities.plan import Plan, Request
from llm_instances.wires.anthropic.thinking import ThinkingReplay, turn_start


class AlternatingTurns(ABC):
    """Writes a conversation as user and assistant turns, for Messages and Converse."""

    def __init__(self, request: Request) -> None:
        self.messages = request.messages
        self.plan = request.plan
        self.thinking = ThinkingReplay(request)
        self.citable = {"citations": {"enabled": True}} if "citations" in self.plan.active else {}

    @abstractmethod
    def replay(self, echo: Echo, *, is_over: bool) -> list[Json]:
        """The echo unchanged, less what the model would now refuse. Its turn may be over."""

    @abstractmethod
    def block(self, part: Part) -> Json | None: ...

    def blocks(self, message: Message) -> list[Json]:
        return [block for part in message.parts if (block := self.block(part))]

    def written(self) -> list[Json]:
        """The conversation's turns, with neighbours of one role joined."""
        start = turn_start(self.messages)
        turns: list[Json] = []
        for index, message in enumerate(self.messages):
            role, echo = "user" if message.role == "tool" else message.role, message.echo
            blocks = self.replay(echo, is_over=index < start) if echo else self.blocks(message)
            if turns and turns[-1]["role"] == role:
                turns[-1]["content"] += blocks
            elif blocks:
                turns.append({"role": role, "content": blocks})
        return turns


def is_citable(file: File, plan: Plan) -> bool:
    return bool(file.text) and "citations" in plan.active and not file.is_image


def goes_as_pdf(file: File, plan: Plan) -> bool:
    return file.media_type == "application/pdf" and plan.fires("pdf-input")


def passages(result: ToolResult, plan: Plan) -> list[Source]:
    """A tool result as citable passages, or none if it has to go as text.

    Claude refuses a result that mixes passages with anything else.
    """
    if not result.sources or "citations" not in plan.active or result.files or result.is_error:
        return []
    if not (found := [source for source in result.sources if source.text.strip()]):
        return []
    repeats_them = len(found) == len(result.sources) and any(s.text in result.text for s in found)
    if result.text.strip() and not repeats_them:
        found.append(Source(text=result.text))
    return [
        Source(s.url or s.title or result.name, s.title or s.url or result.name, s.text)
        for s in found
    ]


def result_text(result: ToolResult) -> str:
    if result.text.strip():
        return result.text
    return "\n\n".join("\n".join(filter(None, (s.title, s.url, s.text))) for s in result.sources)
