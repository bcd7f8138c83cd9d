"""A stored turn as its conversation's page shows it."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from agents.admin import advice
from agents.admin.answers import AnswerRenderer
from agents.admin.retelling import Retelling
from agents.admin.timeline import Timeline
from agents.models import Turn
from capabilities.messages import Approval, Citation, Json, Source, Text, ToolCall, ToolResult


@dataclass
class ShownTurn:
    turn: Turn
    instance_titles: Mapping[str, str]
    renderer: AnswerRenderer
    # Whether the reader may see how agents are set up, and so can act on a fix.
    inspects: bool

    def __post_init__(self) -> None:
        self.retelling = Retelling(self.turn)
        self.reply = self.retelling.reply
        self.list_id = f"source-{self.turn.number}"
        self.status, self.tone = status_of(self.turn)
        self.timeline = Timeline(self.turn, self.instance_titles, self.inspects)

    @property
    def parts(self) -> Iterator[Json]:
        """The parts to show. A message's echo is the provider's opaque state, and is left out."""
        retelling = self.retelling
        for message in (retelling.said, *retelling.messages):
            for part in message.parts:
                shown: Json = {
                    "kind": part.__struct_config__.tag,
                    "role": message.role,
                    "part": part,
                }
                if isinstance(part, Text) and message.role == "assistant":
                    cited = retelling.citations_of(part)
                    shown["html"] = self.renderer.render(part.text, cited, self.list_id)
                elif isinstance(part, ToolCall):
                    shown["arguments"] = json.dumps(part.arguments, indent=2, ensure_ascii=False)
                    shown["undecided"] = part.caution and part.id not in retelling.decisions
                elif isinstance(part, ToolResult):
                    shown["found"] = [self._source(found, [found.text]) for found in part.sources]
                    shown["declined"] = retelling.is_declined(part)
                elif isinstance(part, Approval) and (call := retelling.calls.get(part.call_id)):
                    shown["call"] = call
                    shown["arguments"] = json.dumps(call.arguments, ensure_ascii=False)
                yield shown

    @property
    def cited(self) -> list[Json]:
        by_number: dict[int, list[Citation]] = {}
        for cited in self.retelling.citations:
            by_number.setdefault(cited.number or 0, []).append(cited)
        return [
            self._source(same[0], [cited.quote for cited in same])
            for _, same in sorted(by_number.items())
        ]

    @property
    def error(self) -> str:
        if not (problem := self.reply.get("error")):
            return ""
        return str(problem["detail"]) if self.inspects else advice.for_chat_user(problem)

    def _source(self, source: Source | Citation, texts: list[str]) -> Json:
        return {
            "number": source.number,
            "url": self.renderer.href(source.url),
            "title": source.title or source.url,
            "passages": list(dict.fromkeys(filter(None, texts))),
        }


def status_of(turn: Turn) -> tuple[str, str]:
    """A turn's status in words, and its class in `base.css`."""
    if turn.state != turn.status:
        return "Interrupted", "t-dropped"
    tones = {"done": "t-active", "failed": "t-dropped", "running": "t-replaced"}
    return turn.get_status_display(), tones.get(turn.status, "t-caution")
