"""Take a batch as far as it can go for now."""

from functools import partial

from django.db.models import QuerySet, Sum
from django.utils import timezone

from agents import bulk
from agents.bulk.batches import results
from agents.bulk.batches.models import Batch, Result, Submission, Way
from agents.bulk.batches.planning import choose
from agents.bulk.batches.provider import refusals, reservations
from agents.bulk.batches.provider.submitter import BatchSubmitter
from agents.bulk.batches.provider.tracker import SubmissionTracker
from agents.bulk.batches.transcript import RowTranscript
from agents.bulk.datasets.rows import messages_for
from agents.bulk.turns import JobTurns
from agents.chat.compiled import CompiledAgent
from llm_instances.budgets.accounts import RESERVED
from llm_instances.wires.errors import ProviderError
from turing.core.jobs import JobFailed, Later, Run, backoff
from turing.core.problems import Problem

SHORTEST_POLL = 1.0
LONGEST_POLL = 60.0


def advance(run: Run, batch: Batch) -> None:
    """Run or submit the rows until each has a result. Raises `Later` while a provider has some."""
    submitted = batch.submissions.filter(closed=False)
    results.fail_started(run, batch)  # a worker that died has left them
    follow(run, batch, submitted)
    while results.has_waiting_rows(batch):
        # What held the last submission back, such as a budget, may clear when another ends.
        if 0 < run.state.get("held_behind", 0) <= submitted.count():
            break
        try:
            went_on = _dispatch(run, batch)
        except (Problem, ProviderError) as error:
            if not submitted.exists():
                if isinstance(error, Problem):
                    if error.code != RESERVED:
                        raise
                    run.log(f"It waits: {error}")
                    raise Later(LONGEST_POLL) from None
                backoff.retry_or_fail(run, error, f"It could not be submitted: {error}")
            run.log(f"The other rows wait: {error}")
            went_on = False
        if submitted.filter(remote_id="", stopping=False).exists():
            went_on = False
            backoff.count_failure(run, "The provider did not confirm a batch.")
        else:
            backoff.reset(run)
        run.save(held_behind=0 if went_on else submitted.count())
    wait_for(run, batch, submitted)


def follow(run: Run, batch: Batch, submitted: QuerySet[Submission]) -> None:
    for submission in submitted.select_related("llm_instance"):
        run.check()
        try:
            tracker = SubmissionTracker(run, batch, submission)
            with refusals.recorded(tracker.connection, batch.payer(submission.user_id)):
                tracker.follow()
        except ProviderError as error:
            # A batch that has just ended refuses to be cancelled.
            may_pass = error.retryable or (submission.stopping and error.status == 400)
            if not may_pass or timezone.now() - submission.created_at > reservations.LEASE:
                raise JobFailed(f"The provider's batch cannot be followed: {error}") from None
            run.log(f"The provider will be asked again: {error}")


def wait_for(run: Run, batch: Batch, submitted: QuerySet[Submission]) -> None:
    results.save_progress(run, batch, submitted.aggregate(done=Sum("done", default=0))["done"])
    if newest := submitted.last():
        age = (timezone.now() - newest.created_at).total_seconds()
        raise Later(min(max(age / 10, SHORTEST_POLL), LONGEST_POLL))


def _dispatch(run: Run, batch: Batch) -> bool:
    """Send off some of the waiting rows. False if the rest must wait."""
    choice = choose(batch, run.job.started_by_id)
    why = choice.why
    if choice.way == Way.PROVIDER:
        sender = BatchSubmitter(run, batch, choice.compiled, choice.bound)
        with refusals.recorded(sender.connection, sender.payer):
            if not (why := sender.why_unavailable()):
                _record_way(run, batch, Way.PROVIDER, choice.why)
                return sender.send()
    _record_way(run, batch, Way.LOOP, why)
    _run_in_loop(run, batch)
    return True


def _record_way(run: Run, batch: Batch, way: Way, why: str) -> None:
    if (batch.way, batch.why) != (way, why):
        batch.way, batch.why = way, why
        with run.step():
            batch.save(update_fields=["way", "why"])
            run.log(f"{way.label}: {why}")


def _run_in_loop(run: Run, batch: Batch) -> None:
    async def work(row: tuple[int, results.Values], turns: JobTurns) -> Result:
        number, values = row
        # From the cache for each row, so that a gate which an operator closes binds at once.
        compiled = await CompiledAgent.load(batch.revision, pk=str(batch.agent_id))
        answer = await turns.answer(
            compiled,
            messages_for(batch.cases, values),
            batch.payer(run.job.started_by_id, number),
            instance_id=batch.instance_id,
            make_transcript=partial(RowTranscript, run, batch, number),
        )
        return results.result_of(batch, number, Way.LOOP, answer.reply, answer.error)

    keep = partial(results.keep, run, batch)
    try:
        bulk.each(run, results.waiting_rows(batch), work, keep, concurrency=batch.concurrency)
    finally:
        results.fail_started(run, batch)
