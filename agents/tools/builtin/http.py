"""HTTP tools that operators define."""

from functools import partial
from typing import Any
from urllib.parse import quote

import httpx
import msgspec

from agents import variables
from agents.files import read_result
from agents.identity import identity_of
from agents.models.custom_tool import PLACEHOLDER, CustomTool
from agents.tools.base import Attachment, Context, Output, Supplier, Tool, ToolError
from capabilities.ask import AttachedTools
from capabilities.messages import Json, ToolSpec
from capabilities.verdicts import Obstacle, Reason
from turing.core import outbound
from turing.core.fields import UnreadableSecret
from turing.core.masking import scrub


def attachment(row: CustomTool) -> Attachment:
    obstacle = None
    if isinstance(row.auth_token, UnreadableSecret):
        obstacle = Obstacle(
            Reason.CONFIG_MISSING,
            f"No encryption key opens the token of the HTTP tool {row.name}.",
            "An operator can enter it again on the tool's page.",
        )
    spec = ToolSpec(row.name, row.description, row.parameters_json)
    tool = Tool(spec, partial(call, row), in_house=True, origin=str(row.pk))
    key, name = row.known_as
    attached = AttachedTools(key, f"The HTTP tool {name}", (name,), obstacle, searchable=True)
    return Attachment(attached, (tool,))


async def call(row: CustomTool, arguments: Json, context: Context) -> Output:
    identity = await identity_of(context.payer) if row.needs_identity else {}
    try:
        address = variables.fill(row.url, identity, _segment)
        headers, fixed = row.headers_for(identity), variables.fill(row.body_json, identity)
    except variables.MissingValue as missing:
        raise ToolError(f"Nothing was sent: {row.name} {missing} {missing.fix}") from None
    url = httpx.URL(PLACEHOLDER.sub(lambda found: _segment(arguments[found[1]]), address))
    in_url, filled = row.url_arguments, row.filled_names()
    rest = {
        name: value
        for name, value in arguments.items()
        # Many servers read `customer[]` as `customer`.
        if name not in in_url and name.partition("[")[0].strip().casefold() not in filled
    }
    options: Json = {}
    if not row.has_body:
        # What the operator wrote into the query is not the model's to change.
        chosen = {name: _query(value) for name, value in rest.items() if name not in url.params}
        url = url.copy_merge_params(chosen)
    else:
        options["json"] = rest | fixed
    reply = await outbound.fetch(
        row.method,
        str(url),
        trusted=True,
        seconds=row.timeout_seconds,
        headers=headers | row.auth_headers,
        **options,
    )
    if reply.status < 400 and reply.media_type.startswith("image/"):
        return Output("", [read_result(row.name, reply.media_type, reply.content)])
    text = scrub(reply.text, row.auth_secrets)
    if reply.status >= 400:
        raise ToolError(f"HTTP {reply.status}: {text}")
    return Output(text or f"HTTP {reply.status}, with no content.")


def _segment(value: Any) -> str:
    text = _plain(value)
    if text in ("", ".", ".."):
        raise ToolError(f"{text!r} cannot be part of a path.")
    return quote(text, safe="")


def _query(value: Any) -> str | list[str]:
    return [_plain(item) for item in value] if isinstance(value, list) else _plain(value)


def _plain(value: Any) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


SUPPLIER = Supplier(
    ("custom_tools__teams",),
    lambda agent: [attachment(row).limited(row, agent) for row in agent.custom_tools.all()],
)
