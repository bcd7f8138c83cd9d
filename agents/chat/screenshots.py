"""Keep old screenshots out of a request, or its cost would grow with the square of the steps."""

from base64 import b64decode

from msgspec.structs import replace

from capabilities.messages import File, Message, Part, ToolResult
from capabilities.plan import Request
from llm_instances.wires.anthropic.thinking import ThinkingReplay

SCREENSHOT = "screenshot.png"
FEWEST_KEPT = 3
# They go this many at a time, so that the prompt's start holds still and stays cached between.
AT_ONCE = 10

_NOTE = "[This screenshot is old, and was left out.]"
# OpenAI's protocol needs a picture in each result. This is one white pixel.
_BLANK = b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGP4DwABAQEAsTj2FAAAAABJRU5ErkJggg=="
)


def leave_out_old_screenshots(request: Request) -> None:
    """Blank a request's old screenshots. The stored conversation keeps them all."""
    if not any(key.endswith(("-computer-use", "-browser")) for key in request.plan.active):
        return
    shots = [part for message in request.messages for part in message.parts if _is_shot(part)]
    count = max(len(shots) - FEWEST_KEPT, 0) // AT_ONCE * AT_ONCE
    # A model that signs its thinking over all that came before refuses a history that changed.
    if count and not ThinkingReplay(request).applies:
        old = set(map(id, shots[:count]))
        request.messages = [_blanked(message, old) for message in request.messages]


def _is_shot(part: Part) -> bool:
    return isinstance(part, ToolResult) and [file.name for file in part.files] == [SCREENSHOT]


def _blanked(message: Message, old: set[int]) -> Message:
    blank = File("image/png", SCREENSHOT, _BLANK)
    parts = [
        replace(part, text=f"{part.text}\n{_NOTE}", files=[blank])
        if isinstance(part, ToolResult) and id(part) in old
        else part
        for part in message.parts
    ]
    return replace(message, parts=parts)
