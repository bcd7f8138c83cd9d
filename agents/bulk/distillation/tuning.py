"""Submit the training part to an endpoint, once, and follow the job there."""

import time
from contextlib import suppress

from django.contrib.auth.models import User
from django.db import transaction

from agents.bulk.distillation import building, students
from agents.bulk.distillation.client import FineTuningClient
from agents.bulk.distillation.models import Tuning
from llm_instances.team_limits import TeamLimits
from llm_instances.wires.errors import ProviderError
from llm_instances.wires.openai_chat import fine_tuning as protocol
from turing.core.jobs import Cancelled, JobFailed, Later, Run, backoff, enqueue, retry
from turing.core.models import Job
from turing.core.problems import Problem, invalid

POLL_SECONDS = 30
# How long a request that got no answer is given to show up in the endpoint's list.
GRACE_SECONDS = 120


@transaction.atomic
def start(tuning: Tuning, user: User) -> None:
    distillation, instance = tuning.distillation, tuning.instance
    distillation.lock()
    distillation.require_ready()
    if instance.endpoint().wire.id not in protocol.WIRES:
        raise invalid({"llmInstanceId": [f"“{instance}” does not speak OpenAI's protocol."]})
    if not instance.enabled:
        raise invalid({"llmInstanceId": [f"“{instance}” is disabled."]})
    _require_within_limits(tuning, user.pk)
    if (count := distillation.examples.filter(held_out=False).count()) < protocol.FEWEST_EXAMPLES:
        detail = f"Tuning takes at least {protocol.FEWEST_EXAMPLES} examples, not {count}."
        raise Problem(409, "too_few_examples", detail)
    distillation.require_no_tuning()
    tuning.base_model = tuning.base_model or instance.model_name
    tuning.job = enqueue("distillation.tune", {"id": str(tuning.pk)}, user=user)
    tuning.save()


@transaction.atomic
def resume(tuning: Tuning, user: User) -> Job:
    tuning.distillation.lock()
    tuning.distillation.require_no_tuning()
    retry(tuning.job, user)
    return tuning.job


def _require_within_limits(tuning: Tuning, user_id: int | None) -> None:
    """No meter sees the upload of the examples, so the teams' limits are checked here."""
    limits = TeamLimits.read().on(
        tuning.distillation.team_id, tuning.distillation.agent_id, user_id
    )
    limits.require(tuning.instance.pk, tuning.instance.title)


class TuningTracker:
    """Submits a tuning job and follows it to its end.

    The job's state holds the `file`, when a job was `asked` for, and the last `event` seen.
    """

    def __init__(self, run: Run, tuning: Tuning) -> None:
        self.run, self.tuning = run, tuning
        self.endpoint = FineTuningClient(tuning.instance.connection())

    def advance(self) -> None:
        try:
            self.run.check()
            remote = self._look_up() or self._submit()
            self._record(remote)
            self.run.check()
        except Cancelled:
            if (stopped := self._stop()) is None or stopped.status != "succeeded":
                raise
            remote = stopped
        except ProviderError as error:
            message = f"“{self.tuning.instance}” answered: {error}"
            if not self.tuning.remote_id and protocol.is_closed(error):
                message += f" {protocol.CLOSED}"
            backoff.retry_or_fail(self.run, error, message)
        self._conclude(remote)

    def _look_up(self) -> protocol.TuningJob | None:
        if self.tuning.remote_id:
            return self.endpoint.ask(protocol.retrieve(self.tuning.remote_id), protocol.TuningJob)
        # The protocol has no idempotency key, but each submission has a file of its own.
        file_id = self.run.state.get("file")
        return self.endpoint.job_for(file_id) if file_id else None

    def _may_yet_appear(self) -> bool:
        return time.time() < (self.run.state.get("asked") or 0) + GRACE_SECONDS

    def _submit(self) -> protocol.TuningJob:
        run, tuning, slug = self.run, self.tuning, self.tuning.distillation.slug
        if self._may_yet_appear():
            raise Later(POLL_SECONDS)
        if run.state.get("asked"):
            run.save(asked=None)
            raise JobFailed(
                "The request to tune got no answer, and the endpoint lists no such job. It was "
                "not sent again. Resume to look once more, and to send it if there is still none."
            )
        _require_within_limits(tuning, run.job.started_by_id)
        if not run.state.get("file"):
            # No data leaves for an endpoint that lacks the API.
            self.endpoint.ask(protocol.list_jobs(None), protocol.Jobs)
            lines = building.lines(tuning.distillation, held_out=False)
            run.save(file=self.endpoint.upload(f"{slug}-train.jsonl", lines))
            run.log(f"Uploaded the training part as {run.state['file']}.")
        run.check()
        run.save(asked=time.time())
        call = protocol.create(tuning.base_model, run.state["file"], slug, tuning.epochs)
        try:
            return self.endpoint.ask(call, protocol.TuningJob)
        except ProviderError as error:
            # After any other failure the job may exist.
            if 400 <= error.status < 500 and error.status != 408:
                run.save(asked=None)
                if not error.retryable:
                    self._withdraw_file()
            raise

    def _record(self, remote: protocol.TuningJob) -> None:
        run, tuning = self.run, self.tuning
        with run.step():
            if remote.status != tuning.remote_status:
                run.log(f"Status of {remote.id}: {remote.status.replace('_', ' ')}.")
            tuning.remote_id, tuning.remote_status = remote.id, remote.status
            tuning.trained_tokens = remote.trained_tokens
            tuning.save()
            run.save()
            backoff.reset(run)
        try:
            events = list(self.endpoint.events_since(remote.id, run.state.get("event", "")))
        except ProviderError as error:
            # They only inform, so a model that was paid for does not wait on them.
            if not run.state.get("eventless"):
                run.log(f"Its events could not be read: {error}")
                run.save(eventless=True)
            return
        if events:
            done, total = next(filter(None, (event.progress for event in events)), (None, None))
            with run.step():
                run.log("\n".join(event.message for event in reversed(events)))
                run.save(done=done, total=total, event=events[0].id)

    def _conclude(self, remote: protocol.TuningJob) -> None:
        if not remote.has_ended:
            raise Later(POLL_SECONDS)
        if remote.status != "succeeded" or not remote.fine_tuned_model:
            said = f"The endpoint's job ended as “{remote.status}”, with no model."
            if cause := remote.error and remote.error.message:
                said += f" It said: {cause}"
            raise JobFailed(f"{said} To try again, submit anew.")
        if not self.run.state.get("enrolled"):
            with self.run.step():
                student = students.enrol(self.tuning, remote.fine_tuned_model)
                self.run.log(f"{student.model_name} is now the instance “{student}”.")
                self.run.save(enrolled=True)

    def _stop(self) -> protocol.TuningJob | None:
        try:
            remote = self._look_up()
            if remote and not remote.has_ended:
                remote = self.endpoint.ask(protocol.cancel(remote.id), protocol.TuningJob)
        except ProviderError as error:
            raise JobFailed(
                f"The job could not be cancelled at the endpoint, and may go on there: {error} "
                "Resume it, and cancel again."
            ) from None
        if remote:
            self._record(remote)
        elif self._may_yet_appear():
            raise JobFailed(
                "The request to tune has had no answer yet, so a job may still start there. "
                "Resume in two minutes, and cancel again."
            )
        else:
            self._withdraw_file()
        return remote

    def _withdraw_file(self) -> None:
        if file_id := self.run.state.get("file"):
            with suppress(ProviderError):
                self.endpoint.ask(protocol.delete_file(file_id), object)
                self.run.save(file=None, asked=None)
                self.run.log(f"Deleted {file_id} at the endpoint.")
