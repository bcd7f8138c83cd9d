"""Send one probe, and read its reply for evidence."""

import asyncio
import math
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal

from capabilities.events import Event, Finish, Reply
from capabilities.messages import ToolResult
from capabilities.verdicts import Status
from llm_instances import transport
from llm_instances.calls import ModelCall
from llm_instances.connection import Connection
from llm_instances.probes.models import Outcome
from llm_instances.probes.planning import Probe, ProbeFinding
from llm_instances.shortfalls import ignored_options
from llm_instances.usage.ledger import Payer
from llm_instances.wires.errors import MAX_MESSAGE, ProviderError
from turing.core.jobs import backoff
from turing.core.money import total_cost
from turing.core.problems import Problem

LONGEST_CALL = 180
MOST_WAITS = 3
LONGEST_WAIT = 60


class ProbeSender:
    def __init__(
        self, probe: Probe, connection: Connection, payer: Payer, check: Callable[[], None]
    ) -> None:
        self.probe = probe
        self.connection = connection
        self.payer = payer
        self.check = check
        self.calls: list[ModelCall] = []

    @property
    def cost_usd(self) -> Decimal | None:
        return total_cost(call.reply.usage.cost_usd for call in self.calls if call.billable)

    async def send(self) -> ProbeFinding:
        """Send the probe and judge its reply. Raises a `Problem` if a budget refuses the call."""
        try:
            for _ in range(self.probe.recipe.calls):
                finding = judge(self.probe, await self._call_patiently())
                if finding.outcome is not Outcome.NOT_FIRED:
                    break
        except ProviderError as error:
            # An answer that ignores the schema is no refusal: the option just had no effect.
            outcome = Outcome.NOT_FIRED if error.code == "invalid_output" else Outcome.ERROR
            return ProbeFinding(outcome, error.message)
        return finding

    async def _call_patiently(self) -> Reply:
        """Call, waiting out rate limits, which say nothing about the capability."""
        for failures in range(1, MOST_WAITS + 1):
            try:
                return await self._call()
            except Problem as refusal:
                if refusal.code != "rate_limit_exceeded":
                    raise
                await self._wait(float(refusal.headers["retry-after"]))
            except ProviderError as error:
                if not (error.status == 429 and error.retryable):
                    raise
                asked = error.retry_after
                await self._wait(backoff.delay(failures) if asked is None else asked)
        return await self._call()

    async def _call(self) -> Reply:
        request = replace(self.probe.request, user=self.payer.pseudonym)
        self.calls.append(call := ModelCall(self.connection, request, _ignore, self.payer))
        call.purchase.strict = True  # an answer that a budget cut short would be false evidence
        return await transport.within(LONGEST_CALL, call.run())

    async def _wait(self, seconds: float) -> None:
        for _ in range(math.ceil(min(seconds, LONGEST_WAIT))):
            self.check()
            await asyncio.sleep(1)


def judge(probe: Probe, reply: Reply) -> ProbeFinding:
    recipe = probe.recipe
    ignored = [*ignored_options(probe.request, reply)]  # no error: the evidence shows these
    for notice in reply.notices:
        is_lost = notice.status is Status.DROPPED and notice not in ignored
        if is_lost and notice.key == probe.capability.key:
            return ProbeFinding(Outcome.ERROR, f"{notice.message} {notice.fix}".strip())
    results = [part for part in reply.message.parts if isinstance(part, ToolResult)]
    if results and all(result.is_error for result in results):
        said = results[0].text[:MAX_MESSAGE] or "It gave no reason."
        return ProbeFinding(
            Outcome.ERROR, f"The provider ran {results[0].name}, which failed: {said}"
        )
    if recipe.evidence is None:
        return ProbeFinding(Outcome.ACCEPTED, f"The provider took the request. {recipe.otherwise}")
    if evidence := recipe.evidence(reply):
        return ProbeFinding(Outcome.FIRED, evidence)
    ending = f" The reply ended early ({reply.finish})." if reply.finish is not Finish.STOP else ""
    return ProbeFinding(Outcome.NOT_FIRED, recipe.otherwise + ending)


async def _ignore(events: list[Event]) -> None:
    pass
