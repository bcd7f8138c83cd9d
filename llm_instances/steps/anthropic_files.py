"""Download the files that Claude's code execution made, which its reply only names."""

from pathlib import PurePosixPath
from urllib.parse import quote

from capabilities.messages import File
from llm_instances import transport
from llm_instances.calls import ModelCall
from llm_instances.connection import Connection
from llm_instances.steps import Proceed, Step
from llm_instances.wires.anthropic.native_tools import made_files
from llm_instances.wires.base import Call
from llm_instances.wires.errors import ProviderError
from turing.core.masking import scrub

MAX_FILES = 50


async def download(call: ModelCall, proceed: Proceed) -> None:
    await proceed()
    echo = call.reply.message.echo
    ids = made_files(echo.items) if echo else []
    failures = dict.fromkeys(ids[MAX_FILES:], f"Only {MAX_FILES} files of a reply are downloaded.")
    for file_id in ids[:MAX_FILES]:
        try:
            call.decoder.add(await _file(call.connection, file_id))
        except ProviderError as error:
            failures[file_id] = scrub(error.message, call.connection.secrets)
    if failures:
        call.reply.details["failedDownloads"] = [
            {"fileId": file_id, "error": why} for file_id, why in failures.items()
        ]


async def _file(connection: Connection, file_id: str) -> File:
    path = f"/files/{quote(file_id, safe='')}"
    about = await transport.fetch(connection, Call(path, method="GET"))
    async with transport.send(connection, Call(f"{path}/content", method="GET")) as response:
        data = await response.read()
    name = PurePosixPath(about.get("filename") or file_id).name
    return File(about.get("mime_type") or "application/octet-stream", name, data)


DOWNLOAD = Step("anthropic-code-execution", 40, download)
