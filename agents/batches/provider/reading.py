"""Read a provider's lines as the loop would have read its replies."""

from dataclasses import replace
from decimal import Decimal

import msgspec

from agents.batches.choice import blueprint_for
from agents.batches.models import Batch, Result, Submission, Way
from agents.batches.provider.pricing import TIER
from agents.batches.results import Values, result_of
from agents.chat.contract import ChatReply
from agents.chat.report import Report
from agents.chat.transcript import Transcript
from agents.datasets.rows import messages_for
from capabilities.events import Finish
from capabilities.verdicts import Verdict
from llm_instances.calls import ModelCall
from llm_instances.connection import Connection
from llm_instances.steps.structured_output import VALIDATE
from llm_instances.usage.estimates import fill_in
from llm_instances.usage.ledger import Payer, _native_calls, _plan_record
from llm_instances.usage.models import UsageRecord
from llm_instances.usage.prices import cost
from llm_instances.wires.batches import Line
from llm_instances.wires.errors import ProviderError
from turing.core.masking import scrub

UNFINISHED = (
    "The model stopped midway, and a provider's batch cannot ask it to go on. "
    "Choose the full loop, then retry."
)


class Reader:
    def __init__(self, batch: Batch, submission: Submission, connection: Connection) -> None:
        self.batch, self.submission, self.connection = batch, submission, connection
        self.blueprint = blueprint_for(batch)
        outfit = self.blueprint.outfit(connection)
        active = dict(outfit.plan.active)
        if submission.output_schema:
            active[VALIDATE.key] = {"schema": submission.output_schema}
        verdicts = msgspec.convert(submission.verdicts, tuple[Verdict, ...])
        self.outfit = replace(outfit, plan=replace(outfit.plan, verdicts=verdicts, active=active))
        self.plan_record = _plan_record(self.outfit.plan)

    async def read(
        self, number: int, values: Values, line: Line
    ) -> tuple[Result, UsageRecord | None]:
        """A row that never ran made no call, and so has no usage."""
        messages = messages_for(self.batch.dataset, values)
        report = Report(Transcript(messages), ChatReply(), None)
        await report.start_call(self.outfit, new_paragraph=False)
        payer = self.batch.payer(self.submission.user_id, number)
        request = self.blueprint.request(self.outfit, messages, "")
        call = ModelCall(self.connection, request, report.tell, payer)
        error = line.error or ("" if line.body is None else await self._decode(call, line))
        error = scrub(error, self.connection.secrets)
        reply = call.reply
        reply.usage.service_tier, reply.usage.cost_usd = TIER, Decimal(0)
        if line.body is not None:
            fill_in(reply, request)
            reply.usage.cost_usd = None
            reply.usage.cost_usd = cost(self.connection, reply.model or self.model, reply.usage)
        report.end_call(reply, billable=line.body is not None)
        await report.degrade(reply.notices)
        report.reply.finish_reason = str(reply.finish)
        result = result_of(self.batch, number, Way.PROVIDER, report.reply, error)
        return result, self._usage(call, payer, result) if line.ran else None

    @property
    def model(self) -> str:
        return self.connection.site.model

    async def _decode(self, call: ModelCall, line: Line) -> str:
        async def proceed() -> None:
            call.read([msgspec.json.encode(line.body)], whole=True)
            await call.flush()
            call.require_finish()

        try:
            await (VALIDATE.run(call, proceed) if self.submission.output_schema else proceed())
        except ProviderError as error:
            return error.message
        return UNFINISHED if call.reply.finish in (Finish.TOOL_CALLS, Finish.PAUSE) else ""

    def _usage(self, call: ModelCall, payer: Payer, result: Result) -> UsageRecord:
        """Not through `Payer.record`, since it must commit with the row's result or not at all."""
        usage = call.reply.usage
        return UsageRecord(
            **vars(payer),
            llm_instance_id=self.connection.id,
            plan_id=self.plan_record.digest,
            vendor=self.connection.vendor.id,
            model=result.model[:300],
            status="error" if result.error else "ok",
            error=result.error,
            finish_reason=call.reply.finish or "",
            latency_ms=0,
            native_calls=_native_calls(call.reply.message),
            **{name: getattr(usage, name) for name in _METERED},
        )


_METERED = (
    *("input_tokens", "output_tokens", "cached_input_tokens", "cache_write_tokens"),
    *("reasoning_tokens", "web_searches", "service_tier", "estimated", "cost_usd"),
)
