"""Answer a reply's calls: run them, or say why not."""

import asyncio
import time
from collections import Counter
from collections.abc import Mapping, Sequence

from agents.chat.contract import Decided
from agents.chat.guards import limits
from agents.chat.guards.redactor import Redactor
from agents.chat.reply import ReplyBuilder
from agents.chat.spans import trace_tool
from agents.chat.toolbox import Toolbox, failed
from agents.chat.transcript import DECLINED
from agents.files import files_in
from capabilities.messages import Approval, ToolCall, ToolResult
from llm_instances.usage.ledger import Payer
from turing.core import tracing

PARALLEL_TOOLS = 16
SAVE_SECONDS = 1.0


class ToolRunner:
    def __init__(
        self,
        report: ReplyBuilder,
        payer: Payer,
        max_result_characters: int,
        redactor: Redactor | None,
    ) -> None:
        self.report = report
        self.transcript = report.transcript
        self.payer = payer
        self.redactor = redactor
        self.max_result_characters = max_result_characters
        # A resumed turn may have been interrupted in the middle of these.
        self._started = {call.id for call in self.transcript.unfinished if not call.caution}
        # By tool. A resumed turn goes on from the calls that succeeded, in whichever process.
        self._uses = Counter(
            part.name
            for message in self.transcript.messages
            for part in message.parts
            if isinstance(part, ToolResult) and not (part.is_error or part.by_provider)
        )

    async def run(self, toolbox: Toolbox, calls: Sequence[ToolCall]) -> None:
        # Saved before any tool starts, so that no crash makes one run twice.
        await self.transcript.save()
        await self.transcript.before_effects([call for call in calls if toolbox.has_effects(call)])
        files = list(files_in(self.transcript.past + self.transcript.messages))
        slots, answered = asyncio.Semaphore(PARALLEL_TOOLS), asyncio.Event()

        async def in_order(queue: Sequence[ToolCall]) -> None:
            for call in queue:
                async with slots:
                    self._started.add(call.id)
                    started = time.monotonic()
                    try:
                        number = self.report.numbers.give
                        running = toolbox.run(
                            call, self.payer, files, self.redactor, number, self._uses
                        )
                        result = await (trace_tool(running, call) if tracing.exporter else running)
                    finally:
                        self.transcript.trace.time_call(call.id, time.monotonic() - started)
                await self._answer(result)
                answered.set()

        if len(calls) <= 1:
            await in_order(calls)
        else:
            async with asyncio.TaskGroup() as group:
                saver = group.create_task(self._save_meanwhile(answered))
                queues = _queues(toolbox, calls)
                await asyncio.wait([group.create_task(in_order(queue)) for queue in queues])
                saver.cancel()
        if self.redactor:
            await self.report.degrade(self.redactor.notices)
        if answered.is_set():
            await self.transcript.save()

    async def decide(self, toolbox: Toolbox, decisions: Mapping[str, bool]) -> None:
        """Record decisions, and once all are in, run the approved calls in their order."""
        decided = [call for call in self.transcript.awaiting if call.id in decisions]
        for call in decided:
            approved = decisions[call.id]
            self.transcript.answer(Approval(call.id, approved))
            self.transcript.trace.add("approval", callId=call.id, name=call.name, approved=approved)
        declined = [
            failed(call, DECLINED)
            for call in decided
            if not (decisions[call.id] or call.by_provider)
        ]
        for result in declined:
            self.transcript.answer(result)
        await self.transcript.save()  # a client hears of a decision only once it is stored
        await self.report.tell([*(Decided(c.id, decisions[c.id]) for c in decided), *declined])
        if decided and not self.transcript.awaiting:
            if self.redactor:
                await asyncio.to_thread(self.redactor.learn, self.transcript.outgoing())
            await self.run(toolbox, [call for call in self.transcript.unfinished if call.caution])

    async def give_up(self, why: str) -> None:
        """Give each call that has no result one that says why."""
        for call in self.transcript.unfinished:
            fate = "Stopped, with its outcome unknown" if call.id in self._started else "Not run"
            await self._answer(failed(call, f"{fate}: {why}."))

    async def _save_meanwhile(self, answered: asyncio.Event) -> None:
        """Save while tools run. Results that come close together share one write."""
        while await answered.wait():
            answered.clear()
            await self.transcript.save()
            await asyncio.sleep(SAVE_SECONDS)

    async def _answer(self, result: ToolResult) -> None:
        cut = limits.cut(result, self.max_result_characters)
        self.transcript.answer(result)
        await self.report.tell([result])
        if cut:
            self.transcript.trace.guard("max_result_characters", cut.message)
            await self.report.degrade([cut])


def _queues(toolbox: Toolbox, calls: Sequence[ToolCall]) -> list[list[ToolCall]]:
    """Split calls into queues. Stateful tools share one, since they share their files."""
    queues: dict[int | None, list[ToolCall]] = {}
    for number, call in enumerate(calls):
        entry = toolbox.find(call)
        queues.setdefault(None if entry and entry.tool.serial else number, []).append(call)
    return list(queues.values())
