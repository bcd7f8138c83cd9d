"""A request's fields and files, whether it came as JSON or as a multipart form."""

import asyncio
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from io import BytesIO
from typing import Any, NamedTuple

from django.core.exceptions import SuspiciousOperation
from django.core.files.uploadhandler import MemoryFileUploadHandler
from django.http.multipartparser import MultiPartParser, MultiPartParserError

from capabilities.messages import Json
from llm_instances.transport import Upload
from turing.core import nesting
from turing.core.problems import Problem
from turing.core.web.exchange import Exchange
from turing.gateway import provider_ids
from turing.gateway.request import read_object

_is_media_type = re.compile(r"[\w.+-]+/[\w.+-]+", re.ASCII).fullmatch


class FormFile(NamedTuple):
    field: str
    name: str
    media_type: str
    data: bytes


@dataclass
class Form:
    """In a multipart form, a field is a text or, if it is repeated, a list of them."""

    fields: Json
    files: list[FormFile] = field(default_factory=list)
    is_multipart: bool = False

    @classmethod
    async def read(cls, exchange: Exchange) -> "Form":
        raw, content_type = await exchange.body(), exchange.headers.get("content-type", "")
        if content_type.lower().startswith("multipart/"):
            return await asyncio.to_thread(_parse, raw, content_type)
        return cls(read_object(raw))

    def provider_ids(self) -> dict[str, str]:
        """Each id of something in a provider's account, with the name of its field."""
        if not self.is_multipart:
            return dict(provider_ids.named_in(self.fields))
        return dict(provider_ids.named_in({"fields": [_nested(*each) for each in self.texts()]}))

    def texts(self) -> Iterator[tuple[str, str]]:
        for name, value in self.fields.items():
            for each in value if isinstance(value, list) else [value]:
                yield name, each

    def upload(self) -> Upload:
        files = [(file.field, (file.name, file.data, file.media_type)) for file in self.files]
        return Upload.form([*self.texts(), *files])


def stem(name: str) -> str:
    """The field that a form's `name[inner][]` belongs to."""
    return re.split(r"[\[.]", name, maxsplit=1)[0]


def _nested(name: str, text: str) -> Any:
    """A form's field as the JSON that a server may take it for."""
    value: Any = text
    if name != "prompt" and text.lstrip().startswith(("{", "[")):
        with suppress(ValueError):
            value = nesting.decode(text.encode())
    for part in reversed(re.findall(r"[^\[\].]+", name)):
        value = value if part.isdigit() else {part: value}
    return value


class _InMemory(MemoryFileUploadHandler):
    def handle_raw_input(self, *args: Any, **kwargs: Any) -> None:
        self.activated = True  # `turing.edge` has bounded the body


def _parse(raw: bytes, content_type: str) -> Form:
    meta = {"CONTENT_TYPE": content_type, "CONTENT_LENGTH": len(raw)}
    try:
        texts, uploads = MultiPartParser(meta, BytesIO(raw), [_InMemory()], "utf-8").parse()
    except (MultiPartParserError, SuspiciousOperation) as error:
        raise Problem(400, "parse_error", f"The form cannot be read: {error}") from None
    files = [
        FormFile(name, each.name or "file", _media_type(each.content_type or ""), each.read())
        for name, several in uploads.lists()
        for each in several
    ]
    fields = {name: values if len(values) > 1 else values[0] for name, values in texts.lists()}
    if "model" in texts:  # the last counts, as one that a path names comes after the client's
        fields["model"] = texts.getlist("model")[-1]
    return Form(fields, files, is_multipart=True)


def _media_type(given: str) -> str:
    return given if _is_media_type(given) else "application/octet-stream"
