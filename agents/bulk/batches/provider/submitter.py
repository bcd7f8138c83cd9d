"""Submit the rows that are waiting: cover them, save the intent, and only then send."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import islice
from tempfile import TemporaryFile
from typing import IO

import msgspec
from django.db.models import Min

from agents.bulk.batches import results
from agents.bulk.batches.models import Batch, Result, Submission, Way
from agents.bulk.batches.provider import APIS, reservations
from agents.bulk.batches.provider.pricing import with_batch_prices
from agents.bulk.batches.provider.tracker import TOO_LARGE, SubmissionTracker
from agents.bulk.datasets.rows import messages_for
from agents.bulk.turns import NOTHING_ASKED, asks_nothing
from agents.chat.compiled import BoundAgent, CompiledAgent
from agents.chat.contract import ChatReply
from llm_instances.blocking import BlockingClient
from llm_instances.steps.structured_output import VALIDATE
from llm_instances.wires.base import Call
from llm_instances.wires.batches import BatchInput
from llm_instances.wires.errors import ProviderError
from turing.core.jobs import Run


@dataclass
class PackedRows:
    """For each row in a file: its number, where it ends, and the most that it could take."""

    numbers: list[int] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)
    worst: list[tuple[Decimal, int]] = field(default_factory=list)
    sample: Call = field(default_factory=lambda: Call(""))


class BatchSubmitter:
    def __init__(self, run: Run, batch: Batch, compiled: CompiledAgent, bound: BoundAgent) -> None:
        self.run, self.batch, self.compiled, self.bound = run, batch, compiled, bound
        self.connection = with_batch_prices(bound.connection)
        self.api = APIS[self.connection.vendor.id]
        self.client = BlockingClient(self.connection)
        self.payer = batch.payer(run.job.started_by_id)
        self.claims = reservations.claims(self.payer, self.connection)
        refused = batch.submissions.filter(state=TOO_LARGE).aggregate(rows=Min("count"))["rows"]
        self.was_too_large = refused is not None
        self.most_lines = refused // 2 if refused else self.api.most_lines
        # Where budgets let few rows go at a time, packing all the rest each time would be wasted.
        self.most_lines = min(self.most_lines, run.state.get("worth_packing") or self.most_lines)

    def why_unavailable(self) -> str:
        """Why this host's batch API is not there, as on a server that only speaks the wire."""
        try:
            self.client.ask(self.api.listing)
        except ProviderError as error:
            if error.status == 401 or error.retryable or self.connection.fault:
                raise
            if not self.connection.endpoint.url:
                raise  # the vendor's own host has one, and the loop would cost more than was shown
            return f"The URL of “{self.connection.title}” has no batch API (HTTP {error.status})."
        return ""

    def send(self) -> bool:
        """Submit one provider batch. False if the next must wait for it."""
        plan, endpoint = self.bound.plan, self.connection.endpoint
        submission = Submission(
            batch=self.batch,
            llm_instance_id=self.connection.id,
            user_id=self.run.job.started_by_id,
            model=endpoint.model,
            wire=endpoint.wire.id,
            verdicts=msgspec.to_builtins(plan.verdicts),
            output_schema=plan.active.get(VALIDATE.key, {}).get("schema"),
        )
        with TemporaryFile() as file:
            packed = self._pack(submission.label, file)
            if not packed.numbers:
                return True
            # No meter sees an upload, and packing may have taken minutes.
            limits = self.batch.limits(self.run.job.started_by_id)
            limits.require(self.connection.id, self.connection.title)
            self._reserve_and_save(submission, packed)
            file.truncate(packed.ends[submission.count - 1])
            file.flush()
            self._create(submission, BatchInput(submission.label, file, packed.sample))
        is_cut = submission.count < len(packed.numbers)
        if is_cut or self.run.state.get("worth_packing"):
            self.run.save(worth_packing=4 * submission.count)
        if is_cut:
            self.run.log(
                "The budgets cover no more at their worst case, so the other rows wait for these. "
                "A lower output cap on the agent lets more go at once."
            )
        return not (is_cut or self.was_too_large)

    def _pack(self, label: str, file: IO[bytes]) -> PackedRows:
        packed, size, user = PackedRows(), 0, self.payer.pseudonym
        for number, values in islice(results.waiting_rows(self.batch), self.most_lines):
            self.run.check()
            messages = messages_for(self.batch.cases, values)
            if asks_nothing(messages):
                self._fail_empty(number)
                continue
            request = self.compiled.request(self.bound, messages, user)
            call = self.connection.endpoint.wire.encode(request)
            call.body = self.connection.address(call).body
            line = msgspec.json.encode(self.api.line(f"{label}-{number}", call))
            if size and size + len(line) >= self.api.most_bytes:
                break
            size += file.write(self.api.separator + line if size else line)
            packed.numbers.append(number)
            packed.ends.append(size)
            packed.worst.append(reservations.most_for_row(self.claims, self.connection, request))
            packed.sample = call
        return packed

    def _fail_empty(self, number: int) -> None:
        failed = results.result_of(self.batch, number, Way.PROVIDER, ChatReply(), NOTHING_ASKED)
        with self.run.step():
            results.keep(self.run, self.batch, [failed])

    def _reserve_and_save(self, submission: Submission, packed: PackedRows) -> None:
        with self.run.step():
            submission.count = reservations.reserve(submission.pk, self.claims, packed.worst)
            submission.save()
            sent = self._as_sent(submission, packed.numbers[: submission.count])
            while some := list(islice(sent, results.PAGE)):
                Result.objects.bulk_create(some)

    def _as_sent(self, submission: Submission, numbers: list[int]) -> Iterator[Result]:
        for number in numbers:
            yield Result(
                batch_id=self.batch.pk,
                number=number,
                status=Result.Status.SENT,
                way=Way.PROVIDER,
                submission_id=submission.pk,
            )

    def _create(self, submission: Submission, batch_input: BatchInput) -> None:
        may_exist = False
        try:
            self.api.stage(self.client, batch_input)
            self.run.save()  # fails if the job has passed to another worker meanwhile
            may_exist = True
            remote_id = self.api.create(self.client, batch_input)
        except ProviderError as error:
            if not may_exist or (error.status < 500 and error.status not in (408, 409)):
                SubmissionTracker(self.run, self.batch, submission).discard()
                raise
            self.run.log(f"It is unknown whether the batch was made, so it is sought: {error}")
            return
        # Not under the lease: whoever has the job now needs to know.
        Submission.objects.filter(pk=submission.pk).update(remote_id=remote_id)
        self.run.log(f"Submitted {submission.count:,} rows as {remote_id}.")
