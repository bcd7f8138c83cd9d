"""Read a provider's lines as the loop would have read its replies."""

from dataclasses import replace

import msgspec

from agents.bulk.batches.models import Batch, Result, Submission, Way
from agents.bulk.batches.provider.pricing import TIER, BatchPurchase
from agents.bulk.batches.results import Values, result_of
from agents.bulk.batches.transcript import RowTranscript
from agents.bulk.datasets.rows import messages_for
from agents.chat.contract import ChatReply
from agents.chat.reply import ReplyBuilder
from capabilities.events import Finish
from capabilities.verdicts import Verdict
from llm_instances.calls import ModelCall
from llm_instances.connection import Connection
from llm_instances.steps.structured_output import VALIDATE
from llm_instances.usage.ledger import plan_record
from llm_instances.usage.models import UsageRecord
from llm_instances.wires.batches import BatchLine
from llm_instances.wires.errors import ProviderError
from turing.core.jobs import Run
from turing.core.jobs.run import storable
from turing.core.masking import scrub

UNFINISHED = (
    "The model stopped midway, and a provider's batch cannot ask it to go on. "
    "Choose the full loop, then retry."
)


class ResultReader:
    def __init__(
        self, run: Run, batch: Batch, submission: Submission, connection: Connection
    ) -> None:
        self.run = run
        self.batch, self.submission, self.connection = batch, submission, connection
        self.compiled = batch.compile_agent()
        bound = self.compiled.bind(connection)
        active = dict(bound.plan.active)
        if submission.output_schema:
            active[VALIDATE.key] = {"schema": submission.output_schema}
        verdicts = msgspec.convert(submission.verdicts, tuple[Verdict, ...])
        self.bound = replace(bound, plan=replace(bound.plan, verdicts=verdicts, active=active))
        self.plan_record = plan_record(self.bound.plan)

    async def read(
        self, number: int, values: Values, line: BatchLine
    ) -> tuple[Result, UsageRecord | None]:
        """A row that never ran made no call, and so has no usage."""
        messages = messages_for(self.batch.cases, values)
        report = ReplyBuilder(
            RowTranscript(self.run, self.batch, number, messages), ChatReply(), None
        )
        await report.start_call(self.bound, new_paragraph=False)
        payer = self.batch.payer(self.submission.user_id, number)
        request = self.compiled.request(self.bound, messages, "")
        call = ModelCall(self.connection, request, report.tell, payer)
        error = line.error or ("" if line.body is None else await self._decode(call, line))
        error = scrub(error, self.connection.secrets)
        reply, billable = call.reply, line.body is not None
        reply.usage.service_tier = TIER
        purchase = BatchPurchase(self.connection, request)
        purchase.receive(reply, billable=billable)
        purchase.status, purchase.error = "error" if error else "ok", storable(error)
        # Not through `Metered`, since it must commit with the row's result or not at all.
        usage = UsageRecord(**payer.row(purchase, self.plan_record.digest))
        report.end_call(reply, billable=billable)
        await report.degrade(reply.notices)
        report.reply.finish_reason = str(reply.finish)
        result = result_of(self.batch, number, Way.PROVIDER, report.reply, error)
        return result, usage if line.ran else None

    async def _decode(self, call: ModelCall, line: BatchLine) -> str:
        async def proceed() -> None:
            call.read([msgspec.json.encode(line.body)], whole=True)
            await call.flush()
            call.require_finish()

        try:
            await (VALIDATE.run(call, proceed) if self.submission.output_schema else proceed())
        except ProviderError as error:
            return error.message
        return UNFINISHED if call.reply.finish in (Finish.TOOL_CALLS, Finish.PAUSE) else ""
