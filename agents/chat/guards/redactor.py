"""Mask a request on its way out. The stored conversation keeps the real values."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial

from msgspec.structs import replace

from agents.chat.guards.placeholders import Placeholders, in_json
from agents.chat.prompt import PromptVariables
from agents.models import Agent
from capabilities.messages import (
    WITHHELD,
    Citation,
    File,
    Message,
    Part,
    Reasoning,
    Source,
    Text,
    ToolCall,
    ToolResult,
)
from capabilities.plan import Request
from capabilities.verdicts import Reason, Status, Verdict

INSTRUCTION = (
    "Personal data is replaced by placeholders: a kind such as EMAIL, an underscore and eight "
    "characters. Use a placeholder as you would the value, copied exactly. The user and the "
    "organization's own tools get the real value. The web and search services do not."
)
# Variables that name a person, though no pattern would find them.
PERSONAL = ("user.username", "user.name", "user.email", "end_user.id", "end_user.claimed_id")
IMAGE_WITHHELD = Verdict(
    "redaction",
    Status.ACTIVE,
    Reason.CONFLICT,
    "An image from a tool cannot be masked, so the model was not shown it.",
    "Switch off “Redact personal data” if the model has to see such images.",
)


def _got_placeholders(tool: str) -> Verdict:
    return Verdict(
        "redaction",
        Status.ACTIVE,
        Reason.CONFLICT,
        f"{tool} reaches an outside service, so it got placeholders in place of personal data.",
        "Give this job to an HTTP tool or an MCP server, or switch off “Redact personal data”.",
    )


class Redactor:
    """Masks one turn's requests. `scope` keeps a provider from linking conversations."""

    def __init__(self, agent: Agent, scope: str) -> None:
        self.placeholders = Placeholders(agent.redact_terms)
        self.notices: set[Verdict] = set()
        self._prompt = agent.system_prompt
        self._agent_id = str(agent.pk)
        self._scope = f"{agent.pk}:{scope}"
        self._masked: dict[tuple[str, bool], str] = {}

    @property
    def summary(self) -> str:
        """How many values of each kind are masked so far, or "" if none are."""
        kinds = Counter(name.partition("_")[0] for name in self.placeholders.values)
        counts = ", ".join(f"{count} {kind}" for kind, count in kinds.items())
        return counts and f"Masked: {counts}."

    def mask(self, request: Request) -> None:
        # The prompt is masked alike in all conversations, so that it stays worth caching.
        alike = partial(self.placeholders.mask, scope=self._agent_id)
        request.system = f"{alike(request.system)}\n\n{INSTRUCTION}".lstrip()
        request.tools = [
            replace(
                spec,
                description=alike(spec.description),
                parameters=in_json(alike, spec.parameters),
                grammar=spec.grammar and in_json(alike, spec.grammar),
            )
            for spec in request.tools
        ]
        request.messages = [self._message(message) for message in request.messages]

    def note(self, prompt: PromptVariables, values: Mapping[str, str]) -> str:
        """The note on the prompt's variables, masked."""
        masked = {
            name: self.placeholders.hide(value, self._scope)
            if name in PERSONAL
            else self._text(value)
            for name, value in values.items()
        }
        return prompt.note(masked, partial(self.placeholders.mask, scope=self._agent_id))

    def learn(self, messages: Sequence[Message]) -> None:
        """Find the values in a conversation, for a turn that runs a tool before any request."""
        self.placeholders.mask(self._prompt, self._agent_id)
        for message in messages:
            self._message(message)

    def for_outsiders(self, text: str) -> str:
        """Mask what a model wrote, after its placeholders were restored."""
        return self._text(text, restored=True)

    def call(self, call: ToolCall, files: Sequence[File]) -> tuple[ToolCall, list[File]]:
        """Mask a call and the conversation's files, for a tool that is not the operator's own."""
        masked = replace(call, arguments=in_json(self.for_outsiders, call.arguments))
        if masked != call:
            self.notices.add(_got_placeholders(call.name))
        return masked, [self._file(file) for file in files]

    def _message(self, message: Message) -> Message:
        parts = [self._part(part, message.role == "assistant") for part in message.parts]
        # An echo cannot be edited, and one from before redaction was on holds real values.
        echo = message.echo if message.echo and message.echo.masked else None
        return Message(message.role, parts, echo)

    def _part(self, part: Part, restored: bool) -> Part:
        mask = partial(self._text, restored=restored)
        match part:
            case Text() | Reasoning():
                return replace(part, text=mask(part.text))
            case File():
                return self._file(part)
            case Citation():
                return replace(
                    part, url=mask(part.url), title=mask(part.title), quote=mask(part.quote)
                )
            case ToolCall():
                arguments = in_json(mask, part.arguments)
                return replace(part, arguments=arguments, unparsed=mask(part.unparsed))
            case ToolResult():
                if any(file.media_type.startswith("image/") for file in part.files):
                    self.notices.add(IMAGE_WITHHELD)
                sources = [Source(mask(s.url), mask(s.title), mask(s.text)) for s in part.sources]
                files = [self._file(file) for file in part.files]
                return replace(part, text=mask(part.text), sources=sources, files=files)
        return part

    def _file(self, file: File) -> File:
        """Reduce a file to its masked text, since bytes cannot be masked."""
        name, text = self._text(file.name), self._text(file.text) or WITHHELD
        return File("text/plain", name, text=text, warning=self._text(file.warning))

    def _text(self, text: str, restored: bool = False) -> str:
        if (text, restored) not in self._masked:
            masked = self.placeholders.mask(text, self._scope, restored=restored)
            self._masked[text, restored] = masked
        return self._masked[text, restored]
