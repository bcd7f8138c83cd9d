"""Admit, time and record a paid call, whatever it buys."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping
from decimal import Decimal
from typing import Any, NamedTuple, Protocol, TypeVar

from capabilities.events import Finish, Usage
from capabilities.plan import Plan
from llm_instances.hearing_out import hear_out
from llm_instances.wires.errors import ProviderError
from llm_instances.wires.rate_limits import Allowances

T = TypeVar("T")


class Cost(NamedTuple):
    """US dollars. With a `why_unknown`, `known` is only the part that has a price."""

    known: Decimal = Decimal(0)
    why_unknown: str = ""  # and how an operator can price it

    @property
    def usd(self) -> Decimal | None:
        return None if self.why_unknown else self.known


class Purchase(ABC):
    """What one call buys and from whom. It becomes one usage row.

    A subclass says what the call may cost and what it did. The caller fills in `usage`, and
    `Metered` how the call ended.
    """

    operation = "chat"  # as its span names it
    llm_instance_id = ""
    instance_title = ""
    plan: Plan | None = None
    uses_list_prices = True
    native_calls: Mapping[str, int] = {}
    finish_reason = ""
    # Whether the provider may charge. Unless the caller knows, `Metered` goes by the ending.
    billable: bool | None = None
    # A strict caller would rather be refused than have its output cap lowered.
    strict = False
    abandoned = False  # whether it is being heard out, with nobody waiting for it

    status = "ok"  # or "error" or "cancelled"
    error = ""
    cause: str | None = None
    seconds = 0.0
    first_token_at: float | None = None  # by `time.monotonic`, if it was streamed
    first_token_ms: int | None = None
    hold: Any = None  # what `Meter.admit` returned
    allowances: Allowances = {}  # what its budgets have left, whether or not they let it in
    note: Any = None  # what the meter keeps of it while it runs

    def __init__(self, vendor: str, model: str) -> None:
        self.vendor, self.model, self.usage = vendor, model, Usage()
        self.asked_model = model  # `model` becomes the one that answered

    async def measure(self) -> None:  # noqa: B027
        """Do the slow part of `worst_usage`. Asked only if a budget counts dollars or tokens."""

    def least_output(self) -> int | None:
        """The lowest output cap that is worth a call, or None if its cap cannot be lowered."""
        return None

    def unseen_input(self) -> int:
        """How many more input tokens there may be, in what only the provider can open."""
        return 0

    def if_killed(self, seconds: float) -> "Purchase | None":
        """A copy as it would stand if its process died after so long, if that can be told."""
        return None

    def worst_usage(self) -> Usage:
        """The most that it may use. Asked only if a budget covers the call."""
        return Usage()

    def worst_tokens(self, worst: Usage) -> int:
        """The tokens to hold for that usage."""
        return worst.input_tokens + worst.output_tokens

    @abstractmethod
    def worst_price(self, worst: Usage) -> Cost:
        """The most that it may cost. Asked only if a budget is in dollars."""

    @abstractmethod
    def price(self) -> Cost:
        """What a billable call cost. It may first estimate what `usage` lacks."""

    @abstractmethod
    def explain_unpriced(self, budget: str) -> str:
        """Why a budget in dollars cannot cover the call, and how to fix that."""

    @abstractmethod
    def explain_failure(self, error: BaseException) -> str:
        """The usage row's error, which must hold no secret."""


class Meter(Protocol):
    async def admit(self, purchase: Purchase) -> Any:
        """Reserve its worst case. Raises a `Problem` if a team's limit or a budget refuses it."""

    async def record(self, purchase: Purchase) -> None:
        """Write its row durably, even if cancelled meanwhile."""


class Metered:
    """Run a block as one paid call: it is refused, or it leaves exactly one usage row."""

    def __init__(self, meter: Meter, purchase: Purchase) -> None:
        self.meter, self.purchase = meter, purchase

    async def run(self, work: Callable[[], Awaitable[T]], *, to_its_end: bool) -> T:
        """Run `work` as the block. If `to_its_end`, a budget hears it out when its caller leaves.

        That is for a call that the provider would finish and charge for anyway.
        """
        await self.__aenter__()
        if to_its_end and (hold := self.purchase.hold) and hold.account_ids:
            return await hear_out(self._complete(work), self._abandon)
        return await self._complete(work)

    async def _complete(self, work: Callable[[], Awaitable[T]]) -> T:
        try:
            result = await work()
        except BaseException as error:
            await self.__aexit__(None, error, None)
            raise
        await self.__aexit__(None, None, None)
        return result

    def _abandon(self) -> None:
        self.purchase.abandoned, self.purchase.status = True, "cancelled"

    async def __aenter__(self) -> None:
        self.purchase.hold = await self.meter.admit(self.purchase)
        self.started = time.monotonic()

    async def __aexit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        purchase = self.purchase
        purchase.seconds = time.monotonic() - self.started
        if purchase.first_token_at:
            purchase.first_token_ms = round((purchase.first_token_at - self.started) * 1000)
        if error is None:
            purchase.finish_reason = purchase.finish_reason or Finish.STOP
        elif isinstance(error, asyncio.CancelledError):
            purchase.status = "cancelled"
        else:
            purchase.status, purchase.error = "error", purchase.explain_failure(error)
            purchase.cause = error.cause.value if isinstance(error, ProviderError) else None
        if purchase.billable is None:
            timed_out = isinstance(error, ProviderError) and error.code == "timeout"
            purchase.billable = purchase.status != "error" or timed_out
        await self.meter.record(purchase)
