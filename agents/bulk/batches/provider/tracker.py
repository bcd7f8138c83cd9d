"""Follow one submission to its end. Two workers may do so at once: each write locks its row."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import timedelta
from functools import cached_property
from itertools import islice

from asgiref.sync import async_to_sync
from django.conf import settings
from django.utils import timezone

from agents.bulk.batches import results
from agents.bulk.batches.models import Batch, Result, Submission
from agents.bulk.batches.provider import APIS, reservations
from agents.bulk.batches.provider.pricing import with_batch_prices
from agents.bulk.batches.provider.reading import ResultReader
from llm_instances.blocking import BlockingClient
from llm_instances.usage.models import PlanRecord, UsageRecord
from llm_instances.wires import wires
from llm_instances.wires.batches import BatchLine, BatchUndetermined, Progress, UnconfirmedBatch
from llm_instances.wires.errors import ProviderError
from turing.core.jobs import Run

CLOCK_SKEW = timedelta(minutes=15)
# In leases: how long a request that a dead worker left behind gets to show up at the provider.
PATIENCE = 4
LOST = "not made"
TOO_LARGE = "too large"


class SubmissionTracker:
    def __init__(self, run: Run, batch: Batch, submission: Submission) -> None:
        self.run, self.batch, self.submission = run, batch, submission
        assert submission.llm_instance
        now = submission.llm_instance.connection()
        endpoint = replace(now.endpoint, model=submission.model, wire=wires()[submission.wire])
        self.connection = with_batch_prices(replace(now, endpoint=endpoint))
        self.api = APIS[now.vendor.id]
        self.client = BlockingClient(self.connection)
        self.claims = reservations.claims(batch.payer(submission.user_id), self.connection)
        self.row = Submission.objects.filter(pk=submission.pk, closed=False)
        self.sent = batch.results.filter(submission_id=submission.pk)

    def follow(self) -> None:
        if not (self.submission.remote_id or self._find()):
            return
        progress = self._ask()
        if progress.state != self.submission.state:
            self.run.log(f"{self.submission.remote_id}: {progress.state.replace('_', ' ')}.")
        self.row.update(state=progress.state[:100], done=progress.done)
        if progress.ended:
            self._collect(progress)
        elif self.submission.stopping and "cancel" not in progress.state:
            self.api.cancel(self.client, self.submission.remote_id)

    def discard(self) -> None:
        """Close a submission that the provider never made, so that its rows wait again."""
        with self._locked() as is_open:
            if is_open and self.row.filter(remote_id="").exists():
                self._close(LOST)

    def _find(self) -> bool:
        submission, now = self.submission, timezone.now()
        since = submission.created_at - CLOCK_SKEW
        recent = Submission.objects.filter(created_at__gt=since - CLOCK_SKEW)
        others = set(recent.exclude(pk=submission.pk).values_list("remote_id", flat=True))
        try:
            found = self.api.find(
                self.client, UnconfirmedBatch(submission.label, submission.count, since, others)
            )
        except BatchUndetermined:
            if self.row.filter(state="").update(state="unconfirmed"):
                self.run.log("The provider has a batch like this one. Its results will tell.")
            return False
        patience = timedelta(seconds=PATIENCE * settings.JOB_LEASE_SECONDS)
        if found:
            submission.remote_id = found
            self.row.update(remote_id=found)
            self.run.log(f"Found {found} at the provider, so it is not submitted again.")
        elif not submission.missing_since:
            self.row.update(missing_since=now)
        elif now - submission.missing_since >= patience:
            self.discard()
            self.run.log(f"The provider never made the batch of {submission.count:,} rows.")
        return bool(found)

    def _ask(self) -> Progress:
        try:
            return self.api.progress(self.client, self.submission.remote_id)
        except ProviderError as error:
            # A batch that is new may not be visible yet, and a proxy may answer 404 for a while.
            if error.status != 404:
                raise
            if timezone.now() - self.submission.created_at < reservations.LEASE:
                error.retryable = True
                raise
            return Progress("gone", True, 0, {}, error.message)

    def _collect(self, progress: Progress) -> None:
        lines = self.api.results(self.client, progress) if progress.body else iter(())
        self._keep_all(line for line in lines if line.ran or not self.submission.stopping)
        shrinks = progress.too_large and self.submission.count > 1
        if shrinks:
            self.run.log(f"It will be sent in smaller parts: {progress.error}")
        elif not self.submission.stopping:
            cause = progress.error or "It has no result for this row."
            self._keep_all(self._unanswered(f"The provider's batch is {progress.state}. {cause}"))
        with self._locked() as is_open:
            if is_open:
                self._close(TOO_LARGE if shrinks else progress.state[:100])
        with suppress(ProviderError):  # the files expire by themselves in the end
            self.api.tidy(self.client, progress)

    def _unanswered(self, error: str) -> Iterator[BatchLine]:
        for number in list(self.sent.values_list("number", flat=True)):
            yield BatchLine(f"{self.submission.label}-{number}", error=error, ran=False)

    def _keep_all(self, lines: Iterable[BatchLine]) -> None:
        prefix = f"{self.submission.label}-"
        numbered = (
            (int(line.id.removeprefix(prefix)), line)
            for line in lines
            if line.id.startswith(prefix)
        )
        while group := dict(islice(numbered, results.PAGE)):
            self.run.check()
            self._keep(group)

    def _keep(self, lines: dict[int, BatchLine]) -> None:
        sent, reader = self.sent.filter(number__in=lines), self._reader
        rows = results.with_values(self.batch, list(sent))

        async def read() -> list[tuple[Result, UsageRecord | None]]:
            return [await reader.read(r.number, values, lines[r.number]) for r, values in rows]

        outcomes = async_to_sync(read)()
        with self._locked():
            still_sent = set(sent.values_list("number", flat=True))
            outcomes = [outcome for outcome in outcomes if outcome[0].number in still_sent]
            calls = [call for _, call in outcomes if call]
            reservations.charge(self.claims, calls, unsent=len(outcomes) - len(calls))
            PlanRecord.objects.bulk_create([reader.plan_record], ignore_conflicts=True)
            UsageRecord.objects.bulk_create(calls)
            sent.delete()
            results.keep(self.run, self.batch, [result for result, _ in outcomes])

    def _close(self, state: str) -> None:
        unsent, _ = self.sent.delete()
        reservations.release(self.submission.pk, self.claims, unsent)
        self.row.update(closed=True, llm_instance=None, state=state)

    @contextmanager
    def _locked(self) -> Iterator[bool]:
        """Lock the submission for one step, and yield whether it is still open."""
        with self.run.step():
            yield bool(self.row.update(updated_at=timezone.now()))

    @cached_property
    def _reader(self) -> ResultReader:
        return ResultReader(self.run, self.batch, self.submission, self.connection)
