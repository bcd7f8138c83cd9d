"""The union tool loop: ask the model, run what it calls, and ask again."""

import asyncio
from collections.abc import Container, Mapping

from agents.chat.caller import ModelCaller
from agents.chat.contract import ApprovalNeeded
from agents.chat.fallback import FallbackChain
from agents.chat.guards import approval, limits, streak
from agents.chat.reply import ReplyBuilder
from agents.chat.runner import ToolRunner
from agents.chat.spans import trace_turn
from capabilities.events import Finish
from llm_instances.usage.ledger import Payer
from turing.core import tracing


class Loop:
    # For a caller that runs some tools itself: their names, and the turn's tokens before this run.
    handed_back: Container[str] = ()
    earlier_tokens = 0

    def __init__(
        self,
        chain: FallbackChain,
        report: ReplyBuilder,
        payer: Payer,
        *,
        stream: bool,
        system: str = "",
        attended: bool = True,
    ) -> None:
        """Unless `attended`, a call that needs approval is declined."""
        self.agent = chain.compiled.agent
        self.report = report
        self.transcript = report.transcript
        self.attended = attended
        self.caller = ModelCaller(chain, report, payer, stream, system)
        self.runner = ToolRunner(
            report, payer, self.agent.max_result_characters, self.caller.redactor
        )
        report.reply.fallbacks = chain.passed_over

    async def run(self, decisions: Mapping[str, bool] | None = None) -> str:
        """Run the turn and return its finish reason. Raises `ProviderError` or `Problem`."""
        running = self._run(decisions)
        return await (trace_turn(running, self.agent, self.report) if tracing.exporter else running)

    async def _run(self, decisions: Mapping[str, bool] | None) -> str:
        try:
            async with asyncio.timeout(self.agent.max_seconds) as clock:
                if self.caller.chain.compiled.variables.names:
                    await self.caller.fill_variables()
                if decisions:
                    await self.runner.decide(self.caller.bound.toolbox, decisions)
                return await self._rounds()
        except TimeoutError:
            if not clock.expired():
                raise
        return await self._stop(limits.TIME)

    async def _rounds(self) -> str:
        model_calls = sum(message.role == "assistant" for message in self.transcript.messages)
        while not (awaiting := self.transcript.awaiting):
            streak.check(self.transcript)
            bound, reply = await self.caller.ask()
            calls, model_calls = reply.message.calls, model_calls + 1
            if reply.finish not in (Finish.TOOL_CALLS, Finish.PAUSE):
                if calls:
                    await self.runner.give_up(f"the reply ended with “{reply.finish}”")
                return str(reply.finish)
            spent = model_calls, self.report.reply, self.earlier_tokens
            if limit := limits.breach(self.agent, *spent):
                return await self._stop(limit)
            calls = [call for call in calls if call.function or call.name not in self.handed_back]
            await approval.hold(calls, bound.guarded, bound.toolbox)
            await self.runner.run(bound.toolbox, [call for call in calls if not call.caution])
            if not self.attended and (held := self.transcript.awaiting):
                await self.report.degrade(map(approval.nobody_to_ask, held))
                await self.runner.decide(bound.toolbox, {call.id: False for call in held})
            if len(calls) < len(reply.message.calls):
                return str(Finish.TOOL_CALLS)
        await self.report.tell([ApprovalNeeded.of(call, self.agent) for call in awaiting])
        return "approval"

    async def _stop(self, limit: str) -> str:
        why = limits.describe(self.agent, limit)
        self.transcript.trace.guard(limit, f"Ended: {why}.")
        await self.runner.give_up(why)
        return limit
