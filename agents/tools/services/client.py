"""Requests to a service. Whatever comes back has the service's key masked."""

import asyncio
import re
from base64 import b64encode
from typing import Any, TypeVar

import msgspec

from agents.tools.base import ToolError
from agents.tools.services.kinds import ELASTICSEARCH
from agents.tools.services.models import Service
from turing.core import outbound
from turing.core.masking import MASK, scrub

T = TypeVar("T")

ERROR_CHARACTERS = 500


class Refused(ToolError):
    def __init__(self, service: Service, status: int, why: str) -> None:
        super().__init__(f"“{service}” answered HTTP {status}: {why}")
        self.status = status


async def send(
    service: Service, method: str, path: str, *, seconds: float = 30, **options: Any
) -> outbound.Fetched:
    reply = await outbound.fetch(
        method,
        service.endpoint(path),
        trusted=True,
        seconds=seconds,
        headers=headers(service),
        **options,
    )
    if reply.status >= 300:
        raise Refused(service, reply.status, await asyncio.to_thread(_complaint, service, reply))
    return reply


async def ask(service: Service, shape: type[T], method: str, path: str, **options: Any) -> T:
    """The JSON reply, which must have this shape."""
    reply = await send(service, method, path, **options)

    def read() -> T:
        return msgspec.convert(_masked(service, msgspec.json.decode(reply.content)), shape)

    try:
        return await asyncio.to_thread(read)
    except (ValueError, RecursionError):
        raise unreadable(service) from None


def convert(service: Service, part: Any, shape: type[T]) -> T:
    """A part of a reply, which must have this shape."""
    try:
        return msgspec.convert(part, shape)
    except ValueError:
        raise unreadable(service) from None


def unreadable(service: Service) -> ToolError:
    return ToolError(
        f"“{service}” did not answer as {service.get_kind_display()} does. "
        "An operator can check its URL under Services."
    )


def headers(service: Service) -> dict[str, str]:
    credentials = _credentials(service)
    return {"authorization": credentials} if credentials else {}


def _credentials(service: Service) -> str:
    if username := service.option("username"):
        return "Basic " + b64encode(f"{username}:{service.api_key}".encode()).decode()
    scheme = "ApiKey" if service.kind == ELASTICSEARCH.id else "Bearer"
    return service.api_key and f"{scheme} {service.api_key}"


def _masked(service: Service, value: Any) -> Any:
    if not service.api_key:
        return value
    return scrub(value, [_credentials(service).partition(" ")[2], service.api_key])


def _complaint(service: Service, reply: outbound.Fetched) -> str:
    try:
        found = _masked(service, msgspec.json.decode(reply.content))
    except (ValueError, RecursionError):
        found = "" if "html" in reply.media_type else _masked(service, reply.text)
    for name in ("error", "root_cause", "reason", "message", "detail"):
        found = found.get(name) or found if isinstance(found, dict) else found
        found = found[0] if isinstance(found, list) and found else found
    text = str(found)
    if service.api_key:
        # A password can be too short for `scrub` to look for.
        text = re.sub(rf"(?<!\w){re.escape(service.api_key)}(?!\w)", MASK, text)
    return " ".join(text[:ERROR_CHARACTERS].split()) or "It gave no reason."
