"""A provider with a batch API, as OpenAI, Anthropic and Gemini each speak it."""

import json
import re
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from email.parser import BytesParser

from anthropic.types.messages import MessageBatch, MessageBatchIndividualResponse
from google.genai.batches import _BatchJob_from_mldev
from google.genai.types import BatchJob, JobState
from openai.types import Batch, FileDeleted

from tests.support.chat import dialect
from tests.support.provider import Answer
from tests.support.referee import typed, uploaded

KEY_HEADERS = {"x-api-key": "anthropic", "x-goog-api-key": "gemini"}
ANTHROPIC_COUNTS = dict.fromkeys(("processing", "succeeded", "errored", "canceled", "expired"), 0)


@dataclass
class Remote:
    id: str
    wire: str
    requests: dict  # bodies by id
    label: str = ""
    sent: dict = field(default_factory=dict)
    ending: str = ""
    cancelled: bool = False
    created: float = field(default_factory=time.time)

    @property
    def prompts(self):
        return list(map(prompt, self.requests.values()))


def prompt(body):
    return re.findall(r"<(.*?)>", json.dumps(body))[-1]


class BatchHost:
    """It answers the prompt "<x>" with "x!", except those in `refused`, `unrun` and `omitted`."""

    def __init__(self, provider):
        provider.default = self
        self.batches, self.files = [], {}
        self.ending = "completed"  # of new batches; "" leaves them running
        self.refused, self.unrun, self.omitted = set(), set(), set()
        self.most_queued = 10**6
        self.on_create = lambda answer: answer

    def __call__(self, seen):
        path, _, _ = seen.path.partition("?")
        path = re.sub("^/v1(beta)?", "", path)
        wire = next((KEY_HEADERS[name] for name in KEY_HEADERS if name in seen.headers), "openai")
        if path == "/files":
            head = f"content-type: {seen.headers['content-type']}\r\n\r\n".encode()
            purpose, file = BytesParser().parsebytes(head + seen.data).get_payload()
            assert purpose.get_payload() == "batch"
            self.files[name := f"file-{len(self.files)}"] = file.get_payload(decode=True)
            return Answer(uploaded(name, self.files[name], "batch"))
        if path.startswith("/files/"):
            name = path.split("/")[2]
            if seen.method == "DELETE":
                self.files[name] = None
                return Answer(typed(FileDeleted, {"id": name, "object": "file", "deleted": True}))
            return Answer(self.files[name])
        if path.endswith(("/batches", ":batchGenerateContent")):
            if seen.method == "POST":
                return self.on_create(Answer(self.describe(self.create(wire, seen.json))))
            listed = [self.describe(batch) for batch in reversed(self.batches)]
            return Answer({"operations" if wire == "gemini" else "data": listed})
        batch = self.batches[int(re.search(r"batch_(\d+)", path)[1])]
        if path.endswith("cancel"):
            batch.cancelled, batch.ending = True, "cancelled"
        if path.endswith("results"):
            return Answer(_jsonl(self.lines(batch)), content_type="application/x-jsonl")
        return Answer(self.describe(batch))

    def create(self, wire, body):
        label = ""
        if wire == "openai":
            lines = list(map(json.loads, self.files[body["input_file_id"]].splitlines()))
            assert {(line["method"], line["url"]) for line in lines} == {("POST", body["endpoint"])}
            wire = "openai-responses" if "responses" in body["endpoint"] else "openai-chat"
            requests = {line["custom_id"]: line["body"] for line in lines}
            label = body["metadata"]["turing"]
        elif wire == "anthropic":
            requests = {line["custom_id"]: line["params"] for line in body["requests"]}
        else:
            lines = body["batch"]["inputConfig"]["requests"]["requests"]
            requests = {line["metadata"]["key"]: line["request"] for line in lines}
            label = body["batch"]["displayName"]
        assert all(re.fullmatch(r"[\w-]{1,64}", name) for name in requests)
        batch = Remote(f"batch_{len(self.batches)}", wire, requests, label, body, self.ending)
        self.batches.append(batch)
        return batch

    def describe(self, batch):
        if batch.wire == "anthropic":
            count = {"succeeded" if batch.ending else "processing": len(batch.requests)}
            created = datetime.fromtimestamp(batch.created, UTC)
            about = {
                "id": batch.id,
                "type": "message_batch",
                "processing_status": "ended" if batch.ending else "in_progress",
                "request_counts": ANTHROPIC_COUNTS | count,
                "created_at": created.isoformat(),
                "expires_at": (created + timedelta(days=1)).isoformat(),
            }
            return typed(MessageBatch, about)
        if batch.wire == "gemini":
            state = {"": "running", "completed": "succeeded"}.get(batch.ending, batch.ending)
            about = {"displayName": batch.label, "state": f"BATCH_STATE_{state.upper()}"}
            if batch.ending:
                about["output"] = {"inlinedResponses": {"inlinedResponses": self.lines(batch)}}
            return read_by_google({"name": f"batches/{batch.id}", "metadata": about})
        about = {"id": batch.id, "status": batch.ending or "in_progress"}
        about |= {"created_at": int(batch.created), "metadata": {"turing": batch.label}}
        about |= {"object": "batch", "completion_window": batch.sent["completion_window"]}
        about["endpoint"] = batch.sent["endpoint"]
        about["input_file_id"] = batch.sent["input_file_id"]
        if len(batch.requests) > self.most_queued:
            error = {"code": "token_limit_exceeded", "message": "Enqueued token limit reached."}
            about |= {"status": "failed", "errors": {"data": [error]}}
        elif batch.ending:
            about |= {f"{kind}_file_id": f"{batch.id}-{kind}" for kind in ("output", "error")}
            if about["output_file_id"] not in self.files:
                lines = self.lines(batch)
                for kind, ok in (("output", True), ("error", False)):
                    chosen = [x for x in lines if ("200" in str(x["response"])[:20]) == ok]
                    self.files[f"{batch.id}-{kind}"] = _jsonl(chosen)
        return typed(Batch, about)

    def lines(self, batch):
        """Backwards, as no provider promises an order."""
        asked = [(name, prompt(body)) for name, body in reversed(batch.requests.items())]
        return [self.line(batch, name, text) for name, text in asked if text not in self.omitted]

    def line(self, batch, name, text):
        body = dialect(batch.wire).says(f"{text}!", stream=False, usage=(1000, 100)).body
        error = {"message": "It was refused.", "type": "invalid_request_error"}
        case = 1 if text in self.refused else 2 if text in self.unrun else 0
        if batch.wire == "anthropic":
            results = (
                {"type": "succeeded", "message": body},
                {"type": "errored", "error": {"type": "error", "error": error}},
                {"type": "canceled" if batch.cancelled else "expired"},
            )
            return typed(
                MessageBatchIndividualResponse, {"custom_id": name, "result": results[case]}
            )
        if batch.wire == "gemini":
            del error["type"]
            unrun = {"code": 1, "message": "It never ran."}
            results = ({"response": body}, {"error": error | {"code": 3}}, {"error": unrun})
            return {"metadata": {"key": name}} | results[case]
        results = (
            {"response": {"status_code": 200, "body": body}, "error": None},
            {"response": {"status_code": 400, "body": {"error": error}}, "error": None},
            {"response": None, "error": {"code": f"batch_{batch.ending}", "message": "Not run."}},
        )
        return {"custom_id": name} | results[case]


def read_by_google(operation):
    """Google's SDK has no type for the wire, so its reader must find what the mock meant."""
    job = BatchJob._from_response(response=_BatchJob_from_mldev(operation), kwargs={})
    assert job.state in list(JobState)
    if output := operation["metadata"].get("output"):
        lines = output["inlinedResponses"]["inlinedResponses"]
        read = [each for each in job.dest.inlined_responses if each.response or each.error]
        assert [each.metadata for each in read] == [line["metadata"] for line in lines]
    return operation


def _jsonl(lines):
    return "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines).encode()
