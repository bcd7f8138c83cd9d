"""The current date and time."""

from datetime import datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from django.conf import settings

from agents.tools.base import Context, Executor, Output, Tool, ToolError
from capabilities.catalog.turing_tools import DATE_TIME
from capabilities.messages import Json, ToolSpec


async def now(arguments: Json, context: Context) -> Output:
    name = arguments.get("timezone") or settings.TIME_ZONE
    try:
        moment = datetime.now(ZoneInfo(name))
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ToolError(f"{name!r} is not an IANA time zone, such as Europe/Lisbon.") from None
    return Output(f"{moment:%A}, {moment.isoformat(timespec='seconds')} ({name})")


SPEC = ToolSpec(
    "get_current_time",
    "Get the current date and time.",
    {
        "type": "object",
        "properties": {
            "timezone": {"type": "string", "description": "An IANA name, such as Europe/Lisbon."}
        },
    },
)

EXECUTOR = Executor(DATE_TIME.key, (Tool(SPEC, now, in_house=True, read_only=True),))
