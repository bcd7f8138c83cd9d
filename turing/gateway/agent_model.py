"""`agent/SLUG` as a model: the agent's whole loop, behind any chat front end."""

import uuid

from agents.chat import unsaved
from agents.chat.blueprint import Blueprint
from agents.chat.contract import ApprovalNeeded, Degraded
from agents.chat.report import Told
from capabilities.events import ArgumentsDelta, Event, Finish, Reply
from capabilities.messages import Message, Text, ToolCall, ToolResult
from turing.gateway import losses
from turing.gateway.inquiry import Inquiry
from turing.gateway.models.key import AGENT_PREFIX
from turing.gateway.translation import read_pdfs

CAP = "max-output-tokens"


async def serve(inquiry: Inquiry) -> None:
    wish, prompt = inquiry.wish, inquiry.prompt
    blueprint = await Blueprint.load(slug=wish.model.removeprefix(AGENT_PREFIX))
    ignored = [
        *(wanted.name for key, wanted in wish.wanted.items() if key != CAP),
        *(wanted.name for wanted in wish.refused),
        *prompt.lost,
        *(["tools"] if wish.tools else []),
        *(["anthropic_beta"] if wish.betas else []),
        *([wish.resumes.field] if wish.resumes else []),
    ]
    lost = losses.of_names(ignored, "The agent's own settings apply instead.")
    losses.accept(inquiry.key, lost)
    await read_pdfs(prompt.messages)
    writer = inquiry.dialect.writer(inquiry.body, wish)
    inquiry.losses, inquiry.fail = lambda: lost, writer.fail

    async def listen(told: list[Told]) -> None:
        shown: list[Event] = []
        for event in told:
            if isinstance(event, Degraded):
                lost.update(losses.of_verdicts(event.degraded, {}))
                losses.accept(inquiry.key, lost)
            elif not isinstance(event, ApprovalNeeded) and _is_for_client(event):
                shown.append(event)
        if shown:
            await inquiry.write(writer.events(shown))

    inquiry.payer.agent_id, inquiry.payer.turn_id = blueprint.id, str(uuid.uuid4())
    reply = await unsaved.answer(
        blueprint.capped(wish.sampling.max_output_tokens),
        prompt.messages,
        inquiry.payer,
        stream=wish.stream,
        listener=listen,
        system=prompt.system,
    )
    inquiry.instance_id = reply.llm_instance_id
    # A limit of the agent's own ended the turn early, and "length" is every dialect's word for it.
    finish = next((known for known in Finish if known == reply.finish_reason), Finish.LENGTH)
    message = Message("assistant", [Text(reply.text)])
    await inquiry.end(
        writer.end(Reply(message, reply.usage, finish, model=reply.model, logprobs=reply.logprobs))
    )


def _is_for_client(event: Event) -> bool:
    """A client would try to run the calls that the agent runs itself."""
    if isinstance(event, ToolCall | ToolResult):
        return event.by_provider
    return not isinstance(event, ArgumentsDelta)
