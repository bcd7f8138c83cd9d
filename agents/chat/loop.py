"""The union tool loop: ask the model, run what it calls, and ask again."""

import asyncio
from collections.abc import Mapping, Sequence

from agents.chat.blueprint import Outfit
from agents.chat.contract import ApprovalNeeded
from agents.chat.guards import approval
from agents.chat.lineup import Lineup
from agents.chat.report import Report
from agents.chat.toolbox import failed
from agents.chat.transcript import DECLINED
from agents.files import files_in
from capabilities.ask import AUTO
from capabilities.events import Finish, Reply
from capabilities.messages import Approval, Message, ToolCall, ToolResult
from llm_instances.calls import ModelCall
from llm_instances.usage.ledger import Payer
from llm_instances.wires.errors import ProviderError

PARALLEL_TOOLS = 16


class Loop:
    def __init__(
        self,
        lineup: Lineup,
        report: Report,
        payer: Payer,
        *,
        stream: bool,
        system: str = "",
        attended: bool = True,
    ) -> None:
        self.system = system
        self.attended = attended
        self.blueprint = lineup.blueprint
        self.lineup = lineup
        self.report = report
        self.transcript = report.transcript
        self.payer = payer
        self.stream = stream
        self.inputs = self.transcript.inputs
        report.reply.fallbacks = lineup.passed_over

    async def run(self, decisions: Mapping[str, bool] | None = None) -> str:
        """Returns the finish reason. Raises `ProviderError` or `Problem` if the turn fails."""
        if decisions:
            await self._decide(decisions)
        calls_left = self.blueprint.agent.max_iterations
        while not (awaiting := self.transcript.awaiting):
            outfit, reply = await self._ask()
            calls, calls_left = reply.message.calls, calls_left - 1
            if reply.finish not in (Finish.TOOL_CALLS, Finish.PAUSE):
                await self._skip(calls, f"Not run: the reply ended with “{reply.finish}”.")
                return str(reply.finish)
            if not calls_left:
                await self._skip(calls, "Not run: the turn reached its limit of model calls.")
                return "max_iterations"
            await self._run_tools(outfit, [call for call in calls if not call.caution])
            if not self.attended and (held := self.transcript.awaiting):
                await self.report.degrade(map(approval.nobody_to_ask, held))
                await self._decide({call.id: False for call in held})
        await self.report.tell(
            [ApprovalNeeded(call.id, call.name, call.arguments, call.caution) for call in awaiting]
        )
        return "approval"

    async def _ask(self) -> tuple[Outfit, Reply]:
        """One model call, from the first instance that gets as far as some output."""
        while True:
            outfit = self.lineup.current(self.inputs)
            call = self._call(outfit)
            after_tools = self.transcript.messages[-1].role == "tool"
            await self.report.start_call(outfit, new_paragraph=after_tools)
            try:
                reply = await call.run()
            except ProviderError as error:
                if call.has_output or not self.lineup.recover(error, self.inputs):
                    raise
            else:
                return outfit, reply
            finally:
                self.report.end_call(call.reply, billable=call.billable)
                self._keep(call.reply)
                await self.report.degrade(call.reply.notices)

    def _call(self, outfit: Outfit) -> ModelCall:
        request = self.blueprint.request(outfit, self.transcript.outgoing(), self.payer.pseudonym)
        request.stream = self.stream
        request.system = "\n\n".join(filter(None, (request.system, self.system)))
        if request.tool_choice.forces and len(self.transcript.messages) > 1:
            request.tool_choice = AUTO  # or the model could never stop calling
        call = ModelCall(outfit.connection, request, self.report.tell, self.payer)
        if self.lineup.has_next(self.inputs):
            call.retries = 0  # another instance is quicker than waiting for this one
        return call

    def _keep(self, reply: Reply) -> None:
        message = reply.message
        if reply.finish is None:
            # The calls of a reply that broke off never ran, so they must not seem to be pending.
            pending = message.calls
            message = Message("assistant", [part for part in message.parts if part not in pending])
        if message.parts or message.echo:
            self.transcript.messages.append(message)

    async def _decide(self, decisions: Mapping[str, bool]) -> None:
        decided = [call for call in self.transcript.awaiting if call.id in decisions]
        for call in decided:
            self.transcript.answer(Approval(call.id, decisions[call.id]))
        ours = [call for call in decided if not call.by_provider]
        await self._skip([call for call in ours if not decisions[call.id]], DECLINED)
        approved = [call for call in ours if decisions[call.id]]
        await self._run_tools(self.lineup.current(self.inputs), approved)

    async def _run_tools(self, outfit: Outfit, calls: Sequence[ToolCall]) -> None:
        # Saved before a tool starts and after it ends, so that no crash makes it run twice.
        await self.transcript.save()
        files = list(files_in(self.transcript.past + self.transcript.messages))
        slots = asyncio.Semaphore(PARALLEL_TOOLS)

        async def run(call: ToolCall) -> None:
            async with slots:
                result = await outfit.toolbox.run(call, self.payer, files)
            await self._answer(result)
            await self.transcript.save()

        if len(calls) == 1:
            await run(calls[0])
        else:
            async with asyncio.TaskGroup() as group:
                for call in calls:
                    group.create_task(run(call))

    async def _skip(self, calls: Sequence[ToolCall], why: str) -> None:
        for call in calls:
            if not call.by_provider:
                await self._answer(failed(call, why))

    async def _answer(self, result: ToolResult) -> None:
        self.transcript.answer(result)
        await self.report.tell([result])
