"""A turn over a history that the caller holds. Nothing of it is stored but its usage."""

from collections.abc import Container, Sequence

from agents.chat.contract import CallView, ChatReply
from agents.chat.fallback import FallbackChain
from agents.chat.loop import Loop
from agents.chat.reply import Listener, ReplyBuilder
from agents.chat.transcript import Transcript
from capabilities.messages import Message, ToolCall
from llm_instances.usage.ledger import Payer
from turing.core.problems import invalid


class UnsavedTurn:
    """Goes on from the user's last message, with `system` after the agent's prompt.

    Nobody is there to approve a call, so one that needs it is declined, and `degraded` says so.
    A call of a tool in `handed_back` ends the run, and is left in `transcript.unfinished`.
    `begun` is what an earlier attempt at this turn has made, and counts as made by this one.
    """

    def __init__(
        self,
        chain: FallbackChain,
        messages: Sequence[Message],
        payer: Payer,
        *,
        stream: bool = False,
        listener: Listener | None = None,
        system: str = "",
        handed_back: Container[str] = (),
        begun: Sequence[Message] = (),
    ) -> None:
        asked = [number for number, message in enumerate(messages) if message.role == "user"]
        if not asked:
            raise invalid({"messages": ["There is no message from the user."]})
        self.transcript = Transcript(list(messages[asked[-1] :]), messages[: asked[-1]])
        self._given = len(self.transcript.messages)
        self.transcript.messages += begun
        payer.revision = chain.compiled.revision
        reply = ChatReply(payer.conversation_id, payer.turn_id, revision=payer.revision)
        # The turn's earlier calls count towards its limit.
        reply.tool_calls = [
            CallView(part.id, part.name, part.arguments, part.function, part.by_provider)
            for message in self.transcript.messages
            for part in message.parts
            if isinstance(part, ToolCall)
        ]
        report = ReplyBuilder(self.transcript, reply, listener)
        self.loop = Loop(chain, report, payer, stream=stream, system=system, attended=False)
        self.loop.handed_back = handed_back

    @property
    def made(self) -> list[Message]:
        """The messages that this run has added."""
        return self.transcript.messages[self._given :]

    @property
    def tokens(self) -> int:
        """How many the turn has used, in this run and before."""
        usage = self.loop.report.reply.usage
        return self.loop.earlier_tokens + usage.input_tokens + usage.output_tokens

    async def run(self) -> ChatReply:
        """Raises `ProviderError` or `Problem`."""
        finish = await self.loop.run()
        reply = self.loop.report.reply
        reply.finish_reason = finish
        return reply
