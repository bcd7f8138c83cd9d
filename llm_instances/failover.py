"""The failover policy of agents, routes, embeddings and jobs. It reads only a failure's cause."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable, Sequence
from contextvars import ContextVar
from typing import TypeVar

from msgspec import Struct

from capabilities.verdicts import Reason
from llm_instances.connection import Connection
from llm_instances.team_limits import NO_LIMITS, Limits
from llm_instances.wires.causes import OVERFLOW_CODE
from llm_instances.wires.errors import Cause, ProviderError
from turing.core.problems import Problem

T = TypeVar("T")

FAILURES_BEFORE_REST = 3
REST_SECONDS = 30.0
FIRST_BACKOFF = 0.5
# Past this the caller is better served by hearing of the wait than by sitting through it.
LONGEST_BACKOFF = 5.0

# Why an instance is passed over, apart from a provider's failure.
RESTING, FULL, LACKING = "resting", "instance_full", "capability_dropped"
OFF_LIMITS = Reason.TEAM_LIMIT.value

# Only an operator can mend these, so a job that meets one stops.
NEEDS_OPERATOR = {Cause.CREDENTIAL, Cause.NO_CREDIT}
# These count towards a rest.
UNHEALTHY = NEEDS_OPERATOR | {Cause.MODEL_MISSING, Cause.RATE_LIMIT, Cause.TIMEOUT, Cause.OUTAGE}
# After any other cause, the request is sent nowhere else.
MOVES_ON = {*UNHEALTHY, Cause.BAD_OUTPUT, FULL, LACKING, OFF_LIMITS}

# By instance id: its failures in a row, and when the last was. Each process counts for itself.
_failures: dict[str, tuple[int, float]] = {}
# During an attempt: whether another instance could be asked, rather than wait for this one.
has_next = ContextVar("has_next", default=False)


class Fallback(Struct, rename="camel"):
    """An instance that was passed over, and why."""

    llm_instance_id: str
    code: str
    detail: str
    cause: str = ""


class Unsuitable(Exception):
    """Raised by an attempt that finds, before it sends anything, that its instance will not do."""


class Failover:
    """Tries instances, given in the operator's order, until one answers.

    An instance that failed is not tried again by the same `Failover`. `remember` is given a
    connection that has learned a limit from a refusal, before it is asked again.
    `larger` gives the instances to go on with once the prompt has overflowed, if there are any.
    """

    # Puts those that `larger` gives in order. It may refuse them with a `Problem`.
    rank: Callable[["Failover"], Awaitable[object]] | None = None
    _limits = NO_LIMITS

    def __init__(
        self,
        connections: Sequence[Connection],
        remember: Callable[[Connection], None] | None = None,
        larger: Callable[[], Awaitable["Failover"]] | None = None,
    ) -> None:
        self.larger = larger
        self.connections = list(connections)  # those still to try; the first is the current one
        self.passed_over: list[Fallback] = []
        self.errors: list[ProviderError | Problem] = []  # of those that were passed over
        self._given = connections
        self._remember = remember
        self._reasons: dict[str, Fallback] = {}

    @property
    def retries(self) -> int:
        """How often to retry the current instance. Asking the next is quicker, if there is one."""
        return 0 if len(self.connections) > 1 else self.connections[0].max_retries

    def demote(self, connection: Connection, cause: str, detail: str) -> None:
        """Move an instance to the end of the queue."""
        self.exclude(connection, cause, detail)
        self.connections.append(connection)

    def exclude(self, connection: Connection, cause: str, detail: str, code: str = "") -> None:
        """Take an instance out of the queue."""
        self.connections.remove(connection)
        self._reasons[connection.id] = Fallback(connection.id, code or cause, detail, cause)

    def keep_to(self, limits: Limits) -> None:
        """Take out the instances that a team may not use. Refuse if that would leave none.

        The meter refuses those anyway. This way the last of the rest keeps its retries and error.
        """
        if not (limits and self.connections):
            return
        self._limits = limits
        if not any(limits.allow(connection.id) for connection in self.connections):
            limits.require(self.connections[0].id, self.connections[0].title)
        for connection in [*self.connections]:
            if why := limits.why_not(connection.id, connection.title):
                self.exclude(connection, OFF_LIMITS, why)

    def choose(self) -> Connection:
        """Put resting instances last, and return the one to ask now."""
        if len(self._given) > 1:
            for resting in [*filter(_is_resting, self.connections)]:
                detail = f"It failed {FAILURES_BEFORE_REST} times in a row, so it is asked last."
                self.demote(resting, RESTING, detail)
            ids = [connection.id for connection in self._given]
            place = ids.index(self.connections[0].id)
            # One that the operator put after the chosen instance was not passed over, unless asked.
            self.passed_over[:] = [
                reason
                for index, reason in enumerate(map(self._reasons.get, ids))
                if reason and index != place
                if index < place or reason.cause not in (RESTING, LACKING, OFF_LIMITS)
            ]
        return self.connections[0]

    async def run(
        self,
        attempt: Callable[[Connection], Awaitable[T]],
        note: Callable[[Sequence[Fallback]], None],
        has_output: Callable[[], bool] = bool,
    ) -> T:
        """Return the first answer, or raise the failure that ended the search.

        `note` is told who was passed over for the length of each attempt, for its usage row.
        """
        while True:
            connection = self.choose()
            if self.passed_over:
                note(self.passed_over)
            marked = has_next.set(True) if len(self.connections) > 1 else None
            try:
                answer = await attempt(connection)
            except (ProviderError, Problem, Unsuitable) as error:
                goes_on = self._recover(connection, error, has_output())
                if not (goes_on or await self._enlarge(connection, error, has_output())):
                    if isinstance(error, Unsuitable) and self.errors:
                        raise self.errors[-1] from None
                    raise
            else:
                _failures.pop(connection.id, None)
                return answer
            finally:
                if marked:
                    has_next.reset(marked)
                if self.passed_over:
                    note(())

    def _recover(
        self, connection: Connection, error: ProviderError | Problem | Unsuitable, has_output: bool
    ) -> bool:
        """Get ready for another attempt. Return False if there is to be none."""
        wiser = connection.with_learned_limits(error) if isinstance(error, ProviderError) else None
        if wiser and self._remember and not has_output:
            self.connections[0] = wiser
            self._remember(wiser)
            return True
        cause = cause_of(error)
        # One client's typing mistake must not put an instance to rest for all.
        if cause in UNHEALTHY and not (connection.passes_name and cause == Cause.MODEL_MISSING):
            count, _ = _failures.get(connection.id, (0, 0.0))
            _failures[connection.id] = count + 1, time.monotonic()
        if has_output or cause not in MOVES_ON or len(self.connections) == 1:
            return False
        if isinstance(error, Unsuitable):
            self.exclude(connection, cause, str(error))
        else:
            self.exclude(connection, cause, str(error), error.code or "provider_error")
            self.errors.append(error)
        return True

    async def _enlarge(self, connection: Connection, error: Exception, has_output: bool) -> bool:
        """After an overflow, queue the larger models instead. Return False if there are none."""
        if has_output or not self.larger or cause_of(error) != Cause.CONTEXT_OVERFLOW:
            return False
        try:
            other = await self.larger()
            other.keep_to(self._limits)
            if self.rank:
                await self.rank(other)
        except Problem:  # the overflow tells the client more than why nothing could take it
            return False
        self.exclude(connection, Cause.CONTEXT_OVERFLOW, str(error), OVERFLOW_CODE)
        self.connections, self._given = other.connections, [*self._given, *other._given]
        self.larger, self._remember = other.larger, other._remember
        self._reasons |= other._reasons
        return True


def cause_of(error: Exception) -> str:
    """Return why an attempt failed, or "" if Turing refused the caller."""
    if isinstance(error, ProviderError):
        return error.cause
    if isinstance(error, Problem):
        if error.code == OFF_LIMITS:
            return OFF_LIMITS
        return FULL if error.members.get("scope") == "instance" else ""
    return LACKING


async def with_retries(
    send: Callable[[], Awaitable[T]],
    retries: int,
    has_output: Callable[[], bool] = bool,
    restart: Callable[[], None] = lambda: None,
) -> T:
    """Ask one instance, and up to `retries` times more while that may help and it has no output."""
    for attempt in range(retries):
        try:
            return await send()
        except ProviderError as error:
            wait = error.retry_after
            if wait is None:
                wait = FIRST_BACKOFF * 2 ** min(attempt, 3) * random.uniform(0.5, 1)
            if has_output() or not error.retryable or wait > LONGEST_BACKOFF:
                raise
        await asyncio.sleep(wait)
        restart()
    return await send()


def _is_resting(connection: Connection) -> bool:
    count, last = _failures.get(connection.id, (0, 0.0))
    return count >= FAILURES_BEFORE_REST and time.monotonic() - last < REST_SECONDS
