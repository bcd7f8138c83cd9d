"""A turn over a history that the caller holds. Nothing of it is stored but its usage."""

from collections.abc import Sequence

from agents.chat.blueprint import Blueprint
from agents.chat.contract import ChatReply
from agents.chat.lineup import Lineup
from agents.chat.loop import Loop
from agents.chat.report import Listener, Report
from agents.chat.transcript import Transcript
from capabilities.messages import Message
from llm_instances.usage.ledger import Payer
from turing.core.problems import invalid


async def answer(
    blueprint: Blueprint,
    messages: Sequence[Message],
    payer: Payer,
    *,
    stream: bool = False,
    listener: Listener | None = None,
    instance_id: str | None = None,
    system: str = "",
) -> ChatReply:
    """Raises `ProviderError` or `Problem`. `system` is appended to the agent's prompt.

    Nobody is there to approve a call, so one that needs it is declined, and `degraded` says so.
    """
    asked = [number for number, message in enumerate(messages) if message.role == "user"]
    if not asked:
        raise invalid({"messages": ["There is no message from the user."]})
    await blueprint.refresh()
    transcript = Transcript(list(messages[asked[-1] :]), messages[: asked[-1]])
    report = Report(transcript, ChatReply(payer.conversation_id, payer.turn_id), listener)
    lineup = Lineup(blueprint, instance_id)
    loop = Loop(lineup, report, payer, stream=stream, system=system, attended=False)
    finish = await loop.run()
    report.reply.finish_reason = finish
    return report.reply
