"""Files that Code Interpreter made are fetched before their container expires."""

import mimetypes
from pathlib import PurePosixPath
from urllib.parse import quote

from capabilities.messages import File, Json, Message
from llm_instances import transport
from llm_instances.calls import ModelCall
from llm_instances.steps import Proceed, Step
from llm_instances.wires.base import Call
from llm_instances.wires.errors import ProviderError
from turing.core.masking import scrub

MOST_FILES = 50


async def download_files(call: ModelCall, proceed: Proceed) -> None:
    await proceed()
    message = call.reply.message
    # A plot arrives inline and is cited too.
    held = {part.data for part in message.parts if isinstance(part, File)}
    for index, note in enumerate(_cited_files(message)):
        name = PurePosixPath(note.get("filename") or note["file_id"]).name
        try:
            if index >= MOST_FILES:
                raise ProviderError(f"Only the first {MOST_FILES} files of a reply are fetched.")
            data = await _download(call, note)
        except ProviderError as error:
            failure = {"name": name, "error": scrub(error.message, call.connection.secrets)}
            call.reply.details.setdefault("failedDownloads", []).append(failure)
            continue
        if data not in held:
            media_type = mimetypes.guess_type(name)[0] or "application/octet-stream"
            call.decoder.add(File(media_type, name, data))


def _cited_files(message: Message) -> list[Json]:
    notes = {
        note["file_id"]: note
        for item in (message.echo.items if message.echo else ())
        if item["type"] == "message"
        for part in item.get("content") or ()
        for note in part.get("annotations") or ()
        if note.get("container_id") and note.get("file_id")
    }
    return list(notes.values())


async def _download(call: ModelCall, note: Json) -> bytes:
    container, file = (quote(note[key], safe="") for key in ("container_id", "file_id"))
    request = Call(f"/containers/{container}/files/{file}/content", method="GET")
    async with transport.send(call.connection, request) as response:
        return await response.read()


DOWNLOAD = Step("openai-code-interpreter", 40, download_files)
