"""OpenAI's Batch API, which takes Responses and Chat Completions alike."""

from collections.abc import Iterator

from capabilities.messages import Json
from llm_instances.wires.base import Call
from llm_instances.wires.batches import BatchApi, Courier, Intent, Line, Parcel, Progress, get
from llm_instances.wires.errors import from_payload

ENDED = ("completed", "failed", "expired", "cancelled")
OUTPUTS = ("output_file_id", "error_file_id")


class OpenAiBatches(BatchApi):
    vendor = "openai"
    most_lines = 50_000
    most_bytes = 199_000_000
    separator = b"\n"
    listing = get("/batches?limit=1")

    def line(self, line_id: str, call: Call) -> Json:
        return {"custom_id": line_id, "method": "POST", "url": f"/v1{call.path}", "body": call.body}

    def stage(self, courier: Courier, parcel: Parcel) -> None:
        call = Call("/files", {"purpose": "batch"})
        parcel.file_id = courier.upload(call, f"{parcel.label}.jsonl", parcel.file)["id"]

    def create(self, courier: Courier, parcel: Parcel) -> str:
        body = {
            "input_file_id": parcel.file_id,
            "endpoint": f"/v1{parcel.sample.path}",
            "completion_window": "24h",
            "metadata": {"turing": parcel.label},
        }
        return str(courier.ask(Call("/batches", body))["id"])

    def find(self, courier: Courier, intent: Intent) -> str | None:
        after = ""
        while True:
            page = courier.ask(get(f"/batches?limit=100{after}"))
            for batch in page["data"]:  # newest first
                if (batch.get("metadata") or {}).get("turing") == intent.label:
                    return str(batch["id"])
                if batch["created_at"] < intent.since.timestamp():
                    return None
            if not page.get("has_more"):
                return None
            after = f"&after={page['data'][-1]['id']}"

    def progress(self, courier: Courier, batch_id: str) -> Progress:
        batch = courier.ask(get(f"/batches/{batch_id}"))
        counts = batch.get("request_counts") or {}
        errors = (batch.get("errors") or {}).get("data") or ()
        return Progress(
            batch["status"],
            batch["status"] in ENDED,
            counts.get("completed", 0) + counts.get("failed", 0),
            batch,
            from_payload(errors[0]).message if errors else "",
            any(error.get("code") == "token_limit_exceeded" for error in errors),
        )

    def results(self, courier: Courier, progress: Progress) -> Iterator[Line]:
        for file_id in filter(None, map(progress.body.get, OUTPUTS)):
            yield from map(_line, courier.lines(get(f"/files/{file_id}/content")))

    def cancel(self, courier: Courier, batch_id: str) -> None:
        courier.ask(Call(f"/batches/{batch_id}/cancel"))

    def tidy(self, courier: Courier, progress: Progress) -> None:
        for file_id in filter(None, map(progress.body.get, ("input_file_id", *OUTPUTS))):
            courier.ask(Call(f"/files/{file_id}", method="DELETE"))


def _line(line: Json) -> Line:
    response = line.get("response") or {}
    if response.get("status_code") == 200:
        return Line(line["custom_id"], response["body"])
    error = from_payload(line.get("error") or response.get("body"))
    ran = error.code not in ("batch_expired", "batch_cancelled")
    return Line(line["custom_id"], error=error.message, ran=ran)


OPENAI_BATCHES = OpenAiBatches()
