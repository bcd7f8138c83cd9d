"""The unsaved turns of one job, which wait for rate limits together."""

import asyncio
import random
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from asgiref.sync import sync_to_async

from agents.chat.compiled import CompiledAgent
from agents.chat.contract import ChatReply
from agents.chat.fallback import FallbackChain
from agents.chat.loop import Loop
from agents.chat.reply import ReplyBuilder
from agents.chat.transcript import Transcript
from capabilities.events import Finish
from capabilities.messages import Message, Text
from capabilities.verdicts import Reason
from llm_instances.budgets.accounts import RESERVED
from llm_instances.failover import MOVES_ON, NEEDS_OPERATOR, OFF_LIMITS, cause_of
from llm_instances.usage.ledger import Payer
from llm_instances.wires.errors import Cause, ProviderError
from turing.core.jobs import JobFailed, Run
from turing.core.problems import Problem

MOST_FRUITLESS_WAITS = 8
NOTHING_ASKED = "The input is empty, so nothing was sent."


@dataclass
class Answer:
    """After an `error`, the reply holds what came before it, with its `degraded` and usage."""

    reply: ChatReply
    error: str
    seconds: float  # without the waits for rate limits


class JobTurns:
    """The turns of one job. When one meets a rate limit, they all wait."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.running = 0
        self.answered = 0
        self.resume_at = 0.0
        self.fruitless_waits = 0

    async def answer(
        self,
        compiled: CompiledAgent,
        messages: Sequence[Message],
        payer: Payer,
        *,
        instance_id: str | None = None,
        system: str = "",
        make_transcript: Callable[[list[Message], Sequence[Message]], Transcript] = Transcript,
    ) -> Answer:
        """Raises only what every other turn would meet too, which stops the job."""
        reply = ChatReply(payer.conversation_id, payer.turn_id)
        if asks_nothing(messages):
            return Answer(reply, NOTHING_ASKED, 0)
        asked = [number for number, message in enumerate(messages) if message.role == "user"]
        await compiled.refresh()
        compiled = await compiled.for_payer(payer)
        transcript = make_transcript(list(messages[asked[-1] :]), messages[: asked[-1]])
        report, seconds = ReplyBuilder(transcript, reply, None), 0.0
        # After a wait it goes on from its transcript, so no tool runs twice.
        while True:
            while (wait := self.resume_at - time.monotonic()) > 0:  # noqa: ASYNC110
                await asyncio.sleep(wait + random.uniform(0, min(wait, 5) / 10))
            chain = FallbackChain(compiled, instance_id)
            loop = Loop(chain, report, payer, stream=False, system=system, attended=False)
            started, answered, failure = time.monotonic(), self.answered, None
            self.running += 1
            try:
                reply.finish_reason = await loop.run()
                self.answered, self.fruitless_waits = self.answered + 1, 0
            except (ProviderError, Problem) as error:
                failure = error
            finally:
                self.running -= 1
            seconds += time.monotonic() - started
            if failure is None:
                lowered = [v for v in reply.degraded if v.reason is Reason.BUDGET]
                if lowered and reply.finish_reason == Finish.LENGTH:
                    # Not kept as an answer, so that a retry asks for the whole of it.
                    raise JobFailed(f"An answer was cut short. {lowered[-1].message}")
                return Answer(report.reply, "", seconds)
            # With no instance left, the job waits if any of them only asked it to.
            errors = [*chain.errors, failure] if cause_of(failure) in MOVES_ON else []
            if not await self._outwait(next(filter(_asks_to_wait, errors), failure), answered):
                reply.finish_reason = "error"
                return Answer(report.reply, str(failure), seconds)

    async def _outwait(self, error: ProviderError | Problem, answered: int) -> bool:
        """Wait out a limit and return True, or return False if this turn has failed."""
        if isinstance(error, ProviderError):
            if _asks_to_wait(error):
                await self._pause(error, error.retry_after)
                return True
            if error.cause in NEEDS_OPERATOR or error.cause is Cause.RATE_LIMIT:
                raise JobFailed(error.message)
        elif _asks_to_wait(error):
            await self._pause(error, float(error.headers["retry-after"]))
            return True
        elif error.code in ("budget_exceeded", RESERVED):
            # The turns in flight hold their worst case, and give most of it back.
            while self.running and self.answered == answered:  # noqa: ASYNC110
                await asyncio.sleep(0.05)
            if self.answered == answered:
                if error.code != RESERVED:
                    raise error
                await self._pause(error, None)
            return True
        elif error.code in ("price_unknown", OFF_LIMITS):
            raise error
        return False

    async def _pause(self, cause: Exception, seconds: float | None) -> None:
        now = time.monotonic()
        is_new = now >= self.resume_at
        self.fruitless_waits += is_new
        if self.fruitless_waits > MOST_FRUITLESS_WAITS:
            raise JobFailed(f"It waited {MOST_FRUITLESS_WAITS} times, and is still told: {cause}")
        if seconds is None:
            seconds = min(2**self.fruitless_waits, 60)
        self.resume_at = max(self.resume_at, now + seconds)
        if is_new:
            await sync_to_async(self.run.log)(f"Waiting {seconds:.0f} s for a rate limit: {cause}")


def _asks_to_wait(error: ProviderError | Problem) -> bool:
    if isinstance(error, Problem):
        return error.code == "rate_limit_exceeded"
    return error.retryable and (error.cause is Cause.RATE_LIMIT or error.retry_after is not None)


def asks_nothing(messages: Sequence[Message]) -> bool:
    parts = (part for message in messages if message.role == "user" for part in message.parts)
    return all(isinstance(part, Text) and not part.text.strip() for part in parts)
