"""Claude's wait. The loop leaves no call running, so a wait lasts for as long as it asks."""

import asyncio

from agents.tools.base import Context, Executor, Output, Tool
from capabilities.catalog.anthropic.agentic_tools import USUAL_WAIT_SECONDS, WAIT
from capabilities.messages import Json, ToolSpec


async def wait(arguments: Json, context: Context) -> Output:
    most = context.config.get("maxWaitSeconds", USUAL_WAIT_SECONDS)
    seconds = min(arguments.get("timeout_seconds") or 0, most)
    await asyncio.sleep(seconds)
    return Output(f"Waited {seconds:g} seconds. No call is still running.")


_SECONDS = {"type": ["number", "null"], "minimum": 0}
_SPEC = ToolSpec("wait", "Pause.", {"type": "object", "properties": {"timeout_seconds": _SECONDS}})
EXECUTOR = Executor(WAIT.key, (Tool(_SPEC, wait, in_house=True, read_only=True),))
