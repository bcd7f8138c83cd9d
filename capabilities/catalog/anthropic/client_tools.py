"""Tools that Claude is trained on and Turing runs: bash, the text editor and memory."""

from collections.abc import Callable

from capabilities.catalog.properties import number
from capabilities.descriptor import Capability, Fragment, Kind, Provider, Setting, Triggers, schema
from capabilities.messages import Json

_NEEDS_SANDBOX = "Install bubblewrap on the server, so that Turing has a sandbox."


def _tool(key: str, version: str, name: str) -> dict[str, Callable[[Setting], Fragment]]:
    def build(setting: Setting) -> Fragment:
        tool: Json = {"type": setting.abilities.tool_versions.get(key, version), "name": name}
        if most := setting.config.get("maxCharacters"):
            tool["max_characters"] = most
        return Fragment({"tools": [tool]}, names=(name,))

    return {"anthropic": build}


BASH = Capability(
    key="anthropic-bash",
    label="Bash",
    description="Claude runs shell commands in Turing's sandbox.",
    kind=Kind.TOOL,
    provider=Provider.ANTHROPIC,
    category="Code",
    function="bash",
    opens_files=True,
    wires=_tool("anthropic-bash", "bash_20250124", "bash"),
    executor_fix=_NEEDS_SANDBOX,
    triggers=Triggers(tool_types=("bash_",)),
)

TEXT_EDITOR = Capability(
    key="anthropic-text-editor",
    label="Text Editor",
    description="Claude views and edits files in the conversation's workspace.",
    kind=Kind.TOOL,
    provider=Provider.ANTHROPIC,
    category="Code",
    function="text_editor",
    config_schema=schema(
        maxCharacters=number("Most characters", "Shown of one file.") | {"x-narrow": "min"}
    ),
    wires=_tool("anthropic-text-editor", "text_editor_20250728", "str_replace_based_edit_tool"),
    executor_fix=_NEEDS_SANDBOX,
    triggers=Triggers(tool_types=("text_editor_",)),
)

MEMORY = Capability(
    key="anthropic-memory",
    label="Memory",
    description="Claude keeps notes between conversations, in files that Turing stores.",
    kind=Kind.TOOL,
    provider=Provider.ANTHROPIC,
    category="Memory",
    function="memory",
    wires=_tool("anthropic-memory", "memory_20250818", "memory"),
    executor_fix="Use it in a chat, where Turing can store the memories.",
    triggers=Triggers(tool_types=("memory_",)),
)
