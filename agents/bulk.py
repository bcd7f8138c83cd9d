"""Many unsaved turns inside a job: a few at a time, within rate limits, saved in groups."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Generic, TypeVar

from asgiref.sync import async_to_sync, sync_to_async

from agents.chat.blueprint import Blueprint
from agents.chat.contract import ChatReply
from agents.chat.lineup import Lineup
from agents.chat.loop import Loop
from agents.chat.report import Report
from agents.chat.transcript import Transcript
from agents.computer import screens
from capabilities.messages import Message, Text
from llm_instances import transport
from llm_instances.usage.ledger import Payer
from llm_instances.wires.errors import ProviderError
from turing.core import outbound
from turing.core.jobs import JobFailed, Later, Run
from turing.core.problems import Problem

Item = TypeVar("Item")
Result = TypeVar("Result")

SAVE_SECONDS = 0.2
# For calls in flight at a shutdown. They are paid for, so they are worth waiting for.
GRACE_SECONDS = 2.0
READ_AHEAD = 256
MOST_FRUITLESS_WAITS = 8
NOTHING_ASKED = "The input is empty, so nothing was sent."


@dataclass
class Answer:
    """After an `error`, the reply holds what came before it, with its `degraded` and usage."""

    reply: ChatReply
    error: str
    seconds: float  # without the waits for rate limits


class Turns:
    """The turns of one job. When one meets a rate limit, they all wait."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.running = 0
        self.answered = 0
        self.resume_at = 0.0
        self.fruitless_waits = 0

    async def answer(
        self,
        blueprint: Blueprint,
        messages: Sequence[Message],
        payer: Payer,
        *,
        instance_id: str | None = None,
        system: str = "",
    ) -> Answer:
        """Raises only what every other turn would meet too, which stops the job."""
        reply = ChatReply(payer.conversation_id, payer.turn_id)
        if asks_nothing(messages):
            return Answer(reply, NOTHING_ASKED, 0)
        asked = [number for number, message in enumerate(messages) if message.role == "user"]
        await blueprint.refresh()
        transcript = Transcript(list(messages[asked[-1] :]), messages[: asked[-1]])
        report, seconds = Report(transcript, reply, None), 0.0
        # After a wait it goes on from its transcript, so no tool runs twice.
        while True:
            while (wait := self.resume_at - time.monotonic()) > 0:  # noqa: ASYNC110
                await asyncio.sleep(wait + random.uniform(0, min(wait, 5) / 10))
            lineup = Lineup(blueprint, instance_id)
            loop = Loop(lineup, report, payer, stream=False, system=system, attended=False)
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
                return Answer(report.reply, "", seconds)
            if not await self._outwait(failure, answered):
                reply.finish_reason = "error"
                return Answer(report.reply, str(failure), seconds)

    async def _outwait(self, error: ProviderError | Problem, answered: int) -> bool:
        """Whether to ask again."""
        if isinstance(error, ProviderError):
            if error.retryable and (error.status == 429 or error.retry_after is not None):
                await self._pause(error, error.retry_after)
                return True
            if error.status in (401, 402, 429) or error.code == "instance_unusable":
                raise JobFailed(error.message)
        elif error.code == "rate_limit_exceeded":
            await self._pause(error, float(error.headers["retry-after"]))
            return True
        elif error.code == "budget_exceeded":
            # The turns in flight hold their worst case, and give most of it back.
            while self.running and self.answered == answered:  # noqa: ASYNC110
                await asyncio.sleep(0.05)
            if self.answered == answered:
                raise error
            return True
        elif error.code == "price_unknown":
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


def asks_nothing(messages: Sequence[Message]) -> bool:
    parts = (part for message in messages if message.role == "user" for part in message.parts)
    return all(isinstance(part, Text) and not part.text.strip() for part in parts)


def each(
    run: Run,
    items: Iterable[Item],
    work: Callable[[Item, Turns], Awaitable[Result]],
    keep: Callable[[list[Result]], None],
    *,
    concurrency: int,
) -> None:
    """Await `work` for each item, and hand the results to `keep`, in groups and in any order.

    `items` is read lazily and `keep` is called inside `run.step()`, both on the job's own thread,
    so both may use the ORM. `items` should leave out what an earlier attempt kept, and `keep`
    should call `run.save`. However the job stops, what has finished is kept first.
    """

    async def labour() -> None:
        try:
            await _Crew(run, iter(items), work, keep, concurrency).labour()
        finally:
            await asyncio.gather(transport.close(), outbound.close(), screens.close())

    async_to_sync(labour)()


@dataclass
class _Crew(Generic[Item, Result]):
    run: Run
    items: Iterator[Item]
    work: Callable[[Item, Turns], Awaitable[Result]]
    keep: Callable[[list[Result]], None]
    concurrency: int

    def __post_init__(self) -> None:
        self.turns = Turns(self.run)
        self.waiting: list[Item] = []
        self.finished: list[Result] = []
        self.reading = asyncio.Lock()
        self.failure: BaseException | None = None

    async def labour(self) -> None:
        self.run.check()
        hands = {asyncio.create_task(self._hand()) for _ in range(self.concurrency)}
        try:
            while hands:
                _, hands = await asyncio.wait(hands, timeout=SAVE_SECONDS)
                await self._save()
                self.run.check()
                if self.failure and not self.turns.running:
                    break
        except Later as later:
            self.failure = later
            if hands:
                await asyncio.wait(hands, timeout=GRACE_SECONDS)
        finally:
            for hand in hands:
                hand.cancel()
            await asyncio.gather(*hands, return_exceptions=True)
            await self._save()
        if self.failure:
            raise self.failure

    async def _hand(self) -> None:
        try:
            while not self.failure:
                async with self.reading:
                    if not self.waiting:
                        self.waiting = await sync_to_async(self._read)()
                    if not self.waiting:
                        return
                    item = self.waiting.pop()
                result = await self.work(item, self.turns)
                self.finished.append(result)
                await asyncio.sleep(0)  # work that never waits must not starve the saving
        except asyncio.CancelledError:
            raise
        except BaseException as error:
            self.failure = self.failure or error

    def _read(self) -> list[Item]:
        return list(islice(self.items, READ_AHEAD))[::-1]

    async def _save(self) -> None:
        if self.finished:
            group, self.finished = self.finished, []
            await sync_to_async(self._commit)(group)

    def _commit(self, group: list[Result]) -> None:
        with self.run.step():
            self.keep(group)
