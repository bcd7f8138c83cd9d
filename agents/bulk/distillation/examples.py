"""Write a conversation as a line of training data: what the chat wire would send, masked."""

import hashlib
import unicodedata
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import Any

import msgspec

from agents.bulk.distillation.models import Distillation, Example
from agents.bulk.distillation.sources import Candidate
from agents.chat.compiled import CompiledAgent
from agents.chat.guards import redactor
from agents.chat.guards.personal_data import find
from agents.chat.guards.placeholders import PLACEHOLDER
from agents.chat.transcript import Transcript
from agents.revisions.running import agent_at
from capabilities.ask import Ask
from capabilities.messages import Message, ToolCall
from capabilities.resolver import resolve
from llm_instances.wires.openai_chat import fine_tuning


class ExampleWriter:
    """Writes training lines with the agent's live prompt and tools, as the student gets."""

    def __init__(self, distillation: Distillation) -> None:
        self.distillation = distillation
        agent = agent_at(use=False, pk=distillation.agent_id)
        self.compiled = CompiledAgent(agent).refreshed()
        teacher = self.compiled.bind(distillation.teacher.connection())
        self.bound = replace(teacher, plan=resolve(Ask(), fine_tuning.TRAINING_TARGET))
        self.tools = {spec.name for spec in teacher.toolbox.specs + teacher.toolbox.searchable}
        self.masking = copy(agent)
        self.masking.redact_terms = [*agent.redact_terms, *distillation.redact_terms]

    def example(self, candidate: Candidate) -> Example:
        request = self.compiled.request(self.bound, Transcript(candidate.messages).outgoing(), "")
        prompts = candidate.prompts
        # What an agent keeps from its own provider is never exported either.
        if self.distillation.redact or self.masking.redact:
            scope = str(candidate.conversation_id or candidate.case)
            guard = redactor.Redactor(self.masking, scope)
            _quote_personal_numbers(request.messages)
            guard.mask(request)
            if not self.masking.redact:
                request.system = request.system.removesuffix(redactor.INSTRUCTION).rstrip()
            prompts = [guard.placeholders.mask(prompt, scope) for prompt in prompts]
        digests = " ".join(map(prompt_digest, prompts))
        return Example(
            distillation=self.distillation,
            conversation_id=candidate.conversation_id,
            case=candidate.case,
            digest=_digest(digests),
            prompts=digests,
            line=msgspec.json.encode(fine_tuning.example(request)).decode(),
        )


def prompt_digest(text: str) -> str:
    """Fingerprint text, ignoring letter case, spacing, end punctuation and masked values."""
    text = PLACEHOLDER.sub(lambda match: match[0].partition("_")[0], text)
    return _digest(" ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(" .?!"))


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=12).hexdigest()


def _quote_personal_numbers(messages: Sequence[Message]) -> None:
    """Only text is masked, and a model may have passed a phone or card number as a number."""

    def quoted(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: quoted(item) for name, item in value.items()}
        if isinstance(value, list):
            return list(map(quoted, value))
        return str(value) if isinstance(value, int) and any(find(str(value))) else value

    for message in messages:
        for part in message.parts:
            if isinstance(part, ToolCall):
                part.arguments = quoted(part.arguments)
