"""Upload a conversation's attachments to the provider, for its code container.

Each reply's echo notes the copies that it saw, so that later calls name the same ones. A copy
expires by itself, and is made again if the conversation outlives it.
"""

import asyncio
import hashlib
import time
from collections.abc import Sequence
from dataclasses import replace

from msgspec.structs import replace as amend

from capabilities.messages import WITHHELD, File, Json, Message, Part
from capabilities.resolver.containers import KEY
from capabilities.verdicts import Reason, Status, Verdict
from llm_instances import transport
from llm_instances.calls import ModelCall
from llm_instances.connection import Connection
from llm_instances.steps import Proceed, Step
from llm_instances.wires.base import Call
from llm_instances.wires.errors import ProviderError
from llm_instances.wires.fitting.attachments import DATA_FILES
from turing.core.masking import scrub

LIFE_SECONDS = 24 * 3600
# A copy with less left than this could expire during a turn.
SPARE_SECONDS = 3600
MOST_FILES = 20
UPLOADS = "uploads"  # in an echo: the id and the expiry of each copy, by its file's fingerprint

_MEDIA = ("image/", "audio/")
_EXPIRING: dict[str, Json] = {
    "anthropic": {"expires_in_seconds": LIFE_SECONDS},
    "openai-responses": {
        "purpose": "assistants",
        "expires_after[anchor]": "created_at",
        "expires_after[seconds]": LIFE_SECONDS,
    },
}


async def attach(call: ModelCall, proceed: Proceed) -> None:
    copies: Json = {}
    if call.request.plan.container_files == "upload":
        marks = await asyncio.to_thread(_fingerprints, call)
        copies = await _copies(call, marks)
        if call.connection.endpoint.wire.id == "anthropic":
            _name_in_messages(call, marks, copies)
        elif copies:
            _name_in_tool(call.outgoing, [copy["id"] for copy in copies.values()])
    await proceed()
    if copies and (echo := call.reply.message.echo):
        echo.extra = echo.extra | {UPLOADS: copies}


def _attachments(messages: Sequence[Message]) -> list[File]:
    parts = (part for message in messages if message.role == "user" for part in message.parts)
    files = (part for part in parts if isinstance(part, File) and part.text != WITHHELD)
    return [f for f in files if (f.data or f.text) and not f.media_type.startswith(_MEDIA)]


def _fingerprints(call: ModelCall) -> dict[int, str]:
    """Each attachment's fingerprint, by its `id()`. Another instance may be another account."""
    marks = {}
    for file in _attachments(call.request.messages):
        mark = hashlib.sha256(f"{call.connection.id}/{file.name}/".encode())
        mark.update(file.data or file.text.encode())
        marks[id(file)] = mark.hexdigest()[:32]
    return marks


async def _copies(call: ModelCall, marks: dict[int, str]) -> Json:
    """The provider's copy of each attachment, made now if there is none that will last."""
    messages = call.request.messages
    known = {mark: copy for message in messages for mark, copy in _seen_by(message).items()}
    files = {marks[id(file)]: file for file in _attachments(messages)}
    copies: Json = {}
    for place, (mark, file) in enumerate(files.items()):
        try:
            if place < len(files) - MOST_FILES:
                raise ProviderError(f"Only a conversation's last {MOST_FILES} files are.")
            if mark in known and known[mark]["expires"] > time.time() + SPARE_SECONDS:
                copies[mark] = known[mark]
            else:
                copies[mark] = await _upload(call.connection, file)
        except ProviderError as error:
            why = scrub(error.message, call.connection.secrets)
            said = f"The file {file.name} was not sent to the provider's code container: {why}"
            fix = "Ask again, or pick Turing Code Interpreter (turing-code-interpreter) instead."
            call.reply.notices.append(
                Verdict(KEY, Status.DROPPED, Reason.PROVIDER_FAILED, said, fix)
            )
    return copies


def _seen_by(message: Message) -> Json:
    return message.echo.extra.get(UPLOADS, {}) if message.echo else {}


async def _upload(connection: Connection, file: File) -> Json:
    name = file.name or "attachment"
    if not (file.data or name.lower().endswith((".txt", ".md", *DATA_FILES))):
        name += ".txt"  # masking has left only its text
    name = "".join(c if c.isprintable() and c not in '<>:"|?*\\/' else "_" for c in name)
    texts = [(field, str(value)) for field, value in _EXPIRING[connection.endpoint.wire.id].items()]
    content = name, file.data or file.text.encode(), file.media_type
    call, body = Call("/files"), transport.Upload.form([*texts, ("file", content)])
    async with transport.Response(connection, call, body) as response:
        made = transport.decode(await response.read(), call)
    if not isinstance(made.get("id"), str):
        raise ProviderError("The provider's reply holds no file id.")
    return {"id": made["id"], "expires": int(time.time()) + LIFE_SECONDS}


def _name_in_tool(outgoing: Call, ids: list[str]) -> None:
    def given(tool: Json) -> Json:
        field = "environment" if tool["type"] == "shell" else "container"
        container = tool.get(field, {})
        if container.get("type") not in ("auto", "container_auto"):
            return tool
        return tool | {field: container | {"file_ids": container.get("file_ids", []) + ids}}

    assert outgoing.body
    outgoing.body["tools"] = [*map(given, outgoing.body["tools"])]


def _name_in_messages(call: ModelCall, marks: dict[int, str], copies: Json) -> None:
    """Put each copy after its attachment, where Claude takes it."""
    messages, before = [], set[str]()
    for message in call.request.messages:
        parts: list[Part] = []
        for part in message.parts:
            parts.append(part)
            if (mark := marks.get(id(part))) and mark not in before:
                before.add(mark)
                if mark in copies:
                    parts.append(File("", upload_id=copies[mark]["id"]))
        echo, seen = message.echo, _seen_by(message)
        if echo and "prefix" in echo.extra and any(seen.get(m) != copies.get(m) for m in before):
            # Its thinking was signed over other copies, so `ThinkingReplay` has to leave it out.
            echo = amend(echo, extra=echo.extra | {"prefix": ""})
        messages.append(Message(message.role, parts, echo))
    assert call.outgoing.body
    written = call.connection.endpoint.wire.encode(replace(call.request, messages=messages))
    call.outgoing.body["messages"] = (written.body or {})["messages"]


ATTACH = Step(KEY, 30, attach)
