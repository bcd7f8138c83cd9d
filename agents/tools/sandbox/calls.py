"""Serve a tool's call in its conversation's workspace, off the event loop."""

import asyncio
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

from django.conf import settings

from agents.tools.base import Context, Output, ToolError
from agents.tools.sandbox import workspace
from agents.tools.sandbox.limits import Limits, Stopped
from agents.tools.sandbox.workspace import Workspace
from turing.core.storage import Unavailable

# One thread a sandbox, so this is also how many run at once. Further calls wait.
_threads = ThreadPoolExecutor(settings.SANDBOX_CONCURRENCY, "sandbox")


async def in_workspace(context: Context, work: Callable[[Workspace], Output]) -> Output:
    scope = context.payer.conversation_id or context.payer.turn_id or str(uuid4())
    cancelled = threading.Event()

    def serve() -> Output:
        with workspace.opened(scope, Limits.configured(), cancelled) as opened:
            received = opened.receive(context.files)
            try:
                output = work(opened)
            except (ToolError, Stopped) as error:
                raise ToolError("\n".join([*received, str(error)])) from None
            files, notes = opened.collect()
        return Output("\n".join([*received, output.text, *notes]), output.files + files)

    try:
        return await asyncio.wrap_future(_threads.submit(serve))
    except Unavailable as error:
        raise ToolError(f"The workspace could not be read or saved. {error.detail}") from None
    finally:
        cancelled.set()


async def run_script(context: Context, files: Mapping[str, str]) -> Output:
    """`files` are placed in the sandbox, and `launch.SCRIPT` among them is run by bash."""

    def work(opened: Workspace) -> Output:
        run = opened.run({path: text.encode(errors="replace") for path, text in files.items()})
        output = run.output.rstrip("\n")
        if run.stopped:
            ending = f"[Stopped. {run.stopped} Its changes to files were undone.]"
            raise ToolError(f"{output}\n{ending}".lstrip("\n"))
        if run.status:
            output = f"{output}\n[Exit status {run.status}]".lstrip("\n")
        return Output(output or "[No output]")

    return await in_workspace(context, work)
