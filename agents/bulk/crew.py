"""Work through many items, a few at a time, and save the results in groups."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Generic, TypeVar

from asgiref.sync import async_to_sync, sync_to_async

from agents.bulk.turns import Turns
from agents.computer import screens
from llm_instances import transport
from turing.core import outbound
from turing.core.jobs import Later, Run

Item = TypeVar("Item")
Result = TypeVar("Result")

SAVE_SECONDS = 0.2
# For calls in flight at a shutdown. They are paid for, so they are worth waiting for.
GRACE_SECONDS = 2.0
READ_AHEAD = 256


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
