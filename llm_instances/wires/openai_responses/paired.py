"""The provider's tools whose call is one output item, and whose result is another."""

from collections.abc import Callable
from dataclasses import dataclass

import msgspec

from capabilities.messages import Json, ToolCall, ToolResult
from llm_instances.wires.fields import without

_ENVELOPE = ("type", "id", "call_id", "status", "execution", "created_by", "caller", "fingerprint")


@dataclass(frozen=True)
class PairedTool:
    name: str
    function: str
    told: Callable[[Json], str]  # the text of a result's item

    def call(self, item: Json, call_id: str) -> ToolCall:
        arguments = item.get("action") or item.get("arguments") or without(item, *_ENVELOPE)
        if not isinstance(arguments, dict):
            arguments = {"arguments": arguments}
        return ToolCall(call_id, self.name, arguments, self.function, by_provider=True)

    def result(self, item: Json, call_id: str) -> ToolResult:
        failed = item.get("status") in ("failed", "incomplete")
        return ToolResult(call_id, self.name, self.told(item), is_error=failed, by_provider=True)


def _output(item: Json) -> str:
    output = item.get("output") or item.get("result") or ""
    return output if isinstance(output, str) else msgspec.json.encode(output).decode()


def _shell(item: Json) -> str:
    lines = []
    for run in item.get("output") or ():
        outcome = run.get("outcome") or {}
        lines += [(run.get(stream) or "").rstrip("\n") for stream in ("stdout", "stderr")]
        if outcome.get("type") == "timeout":
            lines.append("[Timed out]")
        elif status := outcome.get("exit_code"):
            lines.append(f"[Exit status {status}]")
    return "\n".join(filter(None, lines))


def found_tools(item: Json) -> list[str]:
    tools = item.get("tools") or ()
    found = (inner for tool in tools for inner in tool.get("tools") or [tool])
    return [tool.get("name") or tool["type"] for tool in found]


def _listing(item: Json) -> str:
    return ", ".join(found_tools(item)) or "No tool was found."


def _media(item: Json) -> str:
    """What a read gave the model, without the frames and the sound themselves."""
    if not isinstance(media := item.get("output"), dict):
        return _output(item)
    sound = ", with sound" if media.get("audio") else ""
    return f"Frames read: {len(media.get('frames') or ())}{sound}."


_TOOLS = {
    ("shell_call", "shell_call_output"): PairedTool("shell", "hosted_shell", _shell),
    ("clock_call", "clock_call_output"): PairedTool("clock", "date_time", _output),
    ("program", "program_output"): PairedTool("program", "programmatic_calling", _output),
    ("tool_search_call", "tool_search_output"): PairedTool("tool_search", "tool_search", _listing),
    ("video_read_call", "video_read_call_output"): PairedTool(
        "video_read", "video_reading", _media
    ),
    ("video_metadata_call", "video_metadata_call_output"): PairedTool(
        "video_metadata", "video_reading", _output
    ),
}
PAIRED_CALLS = {call: tool for (call, _), tool in _TOOLS.items()}
PAIRED_RESULTS = {result: tool for (_, result), tool in _TOOLS.items()}


def is_hosted_call(item: Json) -> bool:
    """Whether an item is a call of one of these that the provider runs, and not the client."""
    if item.get("type") == "shell_call":
        return (item.get("environment") or {}).get("type") == "container_reference"
    return item.get("type") in PAIRED_CALLS and item.get("execution") != "client"
