"""A turn over a history that the caller holds. Nothing of it is stored but its usage."""

from collections.abc import Sequence

from agents.chat.compiled import CompiledAgent
from agents.chat.contract import ChatReply
from agents.chat.fallback import FallbackChain
from agents.chat.loop import Loop
from agents.chat.reply import Listener, ReplyBuilder
from agents.chat.transcript import Transcript
from capabilities.messages import Message
from llm_instances.usage.ledger import Payer
from turing.core.problems import invalid


async def answer(
    compiled: CompiledAgent,
    messages: Sequence[Message],
    payer: Payer,
    *,
    stream: bool = False,
    listener: Listener | None = None,
    instance_id: str | None = None,
    system: str = "",
) -> ChatReply:
    """Run a turn, with `system` after the agent's prompt. Raises `ProviderError` or `Problem`.

    Nobody is there to approve a call, so one that needs it is declined, and `degraded` says so.
    """
    asked = [number for number, message in enumerate(messages) if message.role == "user"]
    if not asked:
        raise invalid({"messages": ["There is no message from the user."]})
    payer.revision = compiled.revision
    await compiled.refresh()
    compiled = await compiled.for_payer(payer)
    transcript = Transcript(list(messages[asked[-1] :]), messages[: asked[-1]])
    reply = ChatReply(payer.conversation_id, payer.turn_id, revision=compiled.revision)
    report = ReplyBuilder(transcript, reply, listener)
    chain = FallbackChain(compiled, instance_id)
    loop = Loop(chain, report, payer, stream=stream, system=system, attended=False)
    finish = await loop.run()
    report.reply.finish_reason = finish
    return report.reply
