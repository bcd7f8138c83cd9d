"""Stored turns to distil, and an endpoint that tunes, refereed by OpenAI's SDK."""

import json
from email import message_from_bytes
from urllib.parse import parse_qs, urlsplit

from django.utils import timezone

from agents.chat.store import dump
from agents.models import Conversation, Turn
from capabilities.messages import Message, Text
from tests.support.provider import Answer
from tests.support.referee import typed, uploaded, validate
from turing.core.jobs.runner import claim, perform
from turing.core.models import Job


def turn(conversation, number, asked, answer, status="done", **reply):
    """`asked` and `answer` are text, or messages."""
    asked = [Message("user", [Text(asked)])] if isinstance(asked, str) else asked
    answer = [Message("assistant", [Text(answer)])] if isinstance(answer, str) else answer
    return Turn(
        conversation=conversation,
        number=number,
        status=status,
        messages_json=dump([*asked, *answer]),
        reply_json=json.dumps({"finishReason": "stop"} | reply),
        lease_until=timezone.now(),
    )


def store(agent, user, *exchanges):
    """Each exchange is a question, an answer and, if need be, a dict of what else differs."""
    conversation = Conversation.objects.create(agent=agent, user=user)
    teacher = {"llmInstanceId": str(agent.bound_instances()[0].pk)}
    for number, (asked, answer, *more) in enumerate(exchanges, 1):
        turn(conversation, number, asked, answer, **teacher | dict(*more)).save()
    return conversation


def work():
    """Give each queued job one go, without waiting for its time."""
    queued = Job.objects.filter(status="queued")
    queued.update(run_after=None)
    for job in list(queued):
        perform(claim(job.pk))


class Tuner:
    """A mock provider's default answer. `after_create` may replace the reply to a new job."""

    def __init__(self):
        self.files, self.jobs, self.events, self.faults = {}, [], [], []
        self.refusal = self.after_create = None

    def say(self, message, **fields):
        from openai.types.fine_tuning import FineTuningJobEvent

        event = {"id": f"ev-{len(self.events)}", "object": "fine_tuning.job.event", "created_at": 1}
        event |= {"level": "info", "message": message, **fields}
        self.events.insert(0, typed(FineTuningJobEvent, event))

    def finish(self):
        self.jobs[0] |= {"status": "succeeded", "fine_tuned_model": "ft:1", "trained_tokens": 900}

    def __call__(self, seen):
        try:
            return self._answer(seen)
        except Exception as fault:
            self.faults.append(fault)
            return Answer({"error": {"message": str(fault)}}, 400)

    def _answer(self, seen):
        url = urlsplit(seen.path)
        match [seen.method, *url.path.removeprefix("/v1/").split("/")]:
            case ["POST", "files"]:
                return self._upload(seen)
            case ["DELETE", "files", name]:
                del self.files[name]
                return Answer({"id": name, "object": "file", "deleted": True})
            case ["POST", "fine_tuning", "jobs"]:
                return self.refusal or self._create(seen.json)
            case ["GET", "fine_tuning", "jobs"]:
                return _page(self.jobs, url.query)
            case ["GET", "fine_tuning", "jobs", _, "events"]:
                return _page(self.events, url.query)
            case ["GET", "fine_tuning", "jobs", name]:
                return Answer(self._job(name))
            case ["POST", "fine_tuning", "jobs", name, "cancel"]:
                self._job(name)["status"] = "cancelled"
                return Answer(self._job(name))
        raise LookupError(seen.path)

    def _job(self, name):
        from openai.types.fine_tuning import FineTuningJob

        return typed(FineTuningJob, next(job for job in self.jobs if job["id"] == name))

    def _upload(self, seen):
        from openai.types import FilePurpose

        head = f"content-type: {seen.headers['content-type']}\r\n\r\n".encode()
        parts = message_from_bytes(head + seen.data).get_payload()
        form = {part.get_param("name", header="content-disposition"): part for part in parts}
        assert form.keys() == {"purpose", "file"}
        validate(FilePurpose, form["purpose"].get_payload())
        assert form["file"].get_filename().endswith(".jsonl")
        name = f"file-{len(self.server.requests)}"
        self.files[name] = form["file"].get_payload(decode=True)
        return Answer(uploaded(name, self.files[name], form["purpose"].get_payload()))

    def _create(self, body):
        from openai.types.fine_tuning import FineTuningJob, JobCreateParams

        validate(JobCreateParams, body)
        assert body["training_file"] in self.files
        job = {"id": f"ftjob-{len(self.jobs)}", "object": "fine_tuning.job", "created_at": 1}
        job |= {"status": "validating_files", "hyperparameters": {}, "organization_id": "org"}
        job |= {"result_files": [], "seed": 1, "error": None}
        job |= {name: body[name] for name in body.keys() & FineTuningJob.model_fields}
        self.jobs.insert(0, typed(FineTuningJob, job))
        return self.after_create() if self.after_create else Answer(job)


def _page(rows, query):
    from openai.types.fine_tuning import JobListParams

    asked = {name: values[0] for name, values in parse_qs(query).items()}
    asked["limit"] = int(asked["limit"])
    validate(JobListParams, asked)
    start = [row["id"] for row in rows].index(asked["after"]) + 1 if "after" in asked else 0
    end = start + asked["limit"]
    return Answer({"object": "list", "data": rows[start:end], "has_more": end < len(rows)})
