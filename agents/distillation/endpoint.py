"""Talk to an instance's fine-tuning API, from a job."""

import asyncio
from collections.abc import Iterable, Iterator
from tempfile import TemporaryFile
from typing import Any, TypeVar

import msgspec

from llm_instances.connection import Connection
from llm_instances.wires.base import Call
from llm_instances.wires.errors import ProviderError, from_response
from llm_instances.wires.openai_chat import fine_tuning as protocol
from turing.core import outbound
from turing.core.masking import scrub

T = TypeVar("T")

UPLOAD_SECONDS = 3600
MOST_PAGES = 10


class Endpoint:
    """Not on the model transport, which resends on a broken socket and so could tune twice."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def ask(self, call: Call, shape: type[T], seconds: float = 60, **options: Any) -> T:
        """Raises `ProviderError`."""
        try:
            return msgspec.convert(self._send(call, seconds, options), shape)
        except (msgspec.ValidationError, msgspec.DecodeError):
            said = f"The reply to {call.path} is not in OpenAI's fine-tuning protocol."
            raise ProviderError(said, code="unreadable_reply", retryable=False) from None
        except ProviderError as error:
            raise self.connection.explained(error) from None

    def upload(self, name: str, lines: Iterable[str]) -> str:
        with TemporaryFile() as file:
            file.writelines(f"{line}\n".encode() for line in lines)
            file.flush()
            form = {"data": protocol.UPLOAD_FIELDS, "files": {"file": (name, file)}}
            return self.ask(protocol.UPLOAD, protocol.Stored, UPLOAD_SECONDS, **form).id

    def job_for(self, file_id: str) -> protocol.TuningJob | None:
        after = None
        for _ in range(MOST_PAGES):
            page = self.ask(protocol.list_jobs(after), protocol.Jobs)
            found = next((job for job in page.data if job.training_file == file_id), None)
            if found or not (page.has_more and page.data):
                return found
            after = page.data[-1].id
        return None

    def events_since(self, job_id: str, seen: str) -> Iterator[protocol.Event]:
        """Newest first."""
        after = None
        for _ in range(MOST_PAGES):
            page = self.ask(protocol.list_events(job_id, after), protocol.Events)
            for event in page.data:
                if event.id == seen:
                    return
                yield event
            if not (page.has_more and page.data):
                return
            after = page.data[-1].id

    def _send(self, call: Call, seconds: float, options: dict[str, Any]) -> Any:
        connection = self.connection
        if connection.fault:
            raise ProviderError(connection.fault, 400)
        http = connection.address(call)

        async def fetch() -> outbound.Fetched:
            sent = {"headers": http.headers, "json": http.body, "seconds": seconds, **options}
            try:
                return await outbound.fetch(
                    http.method, http.url, trusted=True, follow_redirects=False, **sent
                )
            except outbound.OutboundError as error:
                raise ProviderError(str(error), code="unreachable") from None
            finally:
                await outbound.close()

        reply = asyncio.run(fetch())
        if reply.status >= 300:
            raise from_response(reply.status, reply.headers, reply.content)
        # Only long keys: a dummy one, such as "x", is no secret, and may be someone's id.
        secrets = [secret for secret in connection.secrets if len(secret) >= 8]
        return scrub(msgspec.json.decode(reply.content), secrets)
