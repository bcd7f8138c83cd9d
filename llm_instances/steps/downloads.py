"""Fetch the files that a provider's code made, which its reply only names."""

import mimetypes
from collections.abc import Awaitable, Callable
from pathlib import PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import quote

from capabilities.messages import File
from capabilities.verdicts import Reason, Status, Verdict
from llm_instances import transport
from llm_instances.calls import ModelCall
from llm_instances.connection import Connection
from llm_instances.steps import Proceed, Step
from llm_instances.wires.anthropic.reply import made_files
from llm_instances.wires.base import Call
from llm_instances.wires.errors import ProviderError
from turing.core.masking import scrub

MOST_FILES = 50


class GeneratedFile(NamedTuple):
    path: str
    name: str
    media_type: str = ""


def _step(
    key: str,
    find: Callable[[list[Any]], list[GeneratedFile]],
    fetch: Callable[[Connection, GeneratedFile], Awaitable[File]],
) -> Step:
    async def download(call: ModelCall, proceed: Proceed) -> None:
        await proceed()
        message = call.reply.message
        # A plot may arrive inline and be named too.
        held = {part.data for part in message.parts if isinstance(part, File)}
        for index, made in enumerate(find(message.echo.items) if message.echo else ()):
            try:
                if index >= MOST_FILES:
                    raise ProviderError(f"Only the first {MOST_FILES} files of a reply are.")
                file = await fetch(call.connection, made)
            except ProviderError as error:
                why = scrub(error.message, call.connection.secrets)
                said = f"The file {made.name} was not downloaded: {why}"
                fix = "Ask the model for that file again."
                call.reply.notices.append(
                    Verdict(key, Status.ACTIVE, Reason.PROVIDER_FAILED, said, fix)
                )
            else:
                if file.data not in held:
                    call.decoder.add(file)

    return Step(key, 40, download)


async def _download(connection: Connection, made: GeneratedFile) -> File:
    call = Call(f"{made.path}/content", method="GET")
    async with transport.Response(connection, call) as response:
        data = await response.read()
    name = PurePosixPath(made.name).name
    media_type = made.media_type or mimetypes.guess_type(name)[0] or "application/octet-stream"
    return File(media_type, name, data)


def _claude_files(blocks: list[Any]) -> list[GeneratedFile]:
    return [GeneratedFile(f"/files/{quote(id, safe='')}", id) for id in made_files(blocks)]


async def _download_by_id(connection: Connection, made: GeneratedFile) -> File:
    """Look up a file's name and type, then download it. Claude's reply gives only an id."""
    about = await transport.fetch(connection, Call(made.path, method="GET"))
    name, media_type = about.get("filename") or made.name, about.get("mime_type") or ""
    return await _download(connection, GeneratedFile(made.path, name, media_type))


def _openai_files(items: list[Any]) -> list[GeneratedFile]:
    cited = {
        file: GeneratedFile(
            f"/containers/{quote(container, safe='')}/files/{quote(file, safe='')}",
            note.get("filename") or file,
        )
        for item in items
        if item["type"] == "message"
        for part in item.get("content") or ()
        for note in part.get("annotations") or ()
        if (container := note.get("container_id")) and (file := note.get("file_id"))
    }
    return list(cited.values())


FROM_CLAUDE = _step("anthropic-code-execution", _claude_files, _download_by_id)
FROM_OPENAI = _step("openai-code-interpreter", _openai_files, _download)
FROM_SHELL = _step("openai-hosted-shell", _openai_files, _download)
