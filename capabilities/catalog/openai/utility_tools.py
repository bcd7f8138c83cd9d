"""Smaller tools that OpenAI runs: a search for tools, programs, a clock and a video reader."""

from capabilities.catalog.openai.shared import RESPONSES
from capabilities.catalog.properties import ALWAYS_LOADED, names
from capabilities.descriptor import (
    BuildContext,
    Capability,
    ConflictContext,
    Fragment,
    Kind,
    Provider,
    Triggers,
    schema,
)
from capabilities.verdicts import Obstacle, Reason, conflict


def _needs_a_deferred_tool(context: ConflictContext) -> None:
    ask = context.ask
    loaded = {*context.config.get("alwaysLoaded", ()), ask.tool_choice.name}
    groups = (each for each in ask.attached if each.searchable and each.key in context.active)
    if not ask.verbatim and all(g.key in loaded or loaded >= {*g.tool_names} for g in groups):
        raise conflict(
            "Tool Search has no tool to find, so it is withheld.",
            "Attach an MCP server or an HTTP tool that is not always loaded.",
        )


TOOL_SEARCH = Capability(
    key="openai-tool-search",
    label="Tool Search",
    description="The model is shown only the MCP and HTTP tools that it searches for.",
    kind=Kind.TOOL,
    provider=Provider.OPENAI,
    category="Integrations",
    function="tool_search",
    config_schema=schema(alwaysLoaded=ALWAYS_LOADED),
    wires={
        RESPONSES: lambda _: Fragment({"tools": [{"type": "tool_search"}]}, names=("tool_search",))
    },
    gives_way=_needs_a_deferred_tool,
    triggers=Triggers(tool_types=("tool_search",)),
)

PROGRAMS = Capability(
    key="openai-programmatic-calling",
    label="Programmatic Tool Calling",
    description="The model calls the agent's tools from JavaScript that OpenAI runs, and reads "
    "only what the program returns. Each call is still checked and approved here.",
    kind=Kind.TOOL,
    provider=Provider.OPENAI,
    category="Code",
    function="programmatic_calling",
    wires={RESPONSES: lambda _: Fragment({"tools": [{"type": "programmatic_tool_calling"}]})},
    triggers=Triggers(tool_types=("programmatic_tool_calling",)),
)

CLOCK = Capability(
    key="openai-clock",
    label="Clock",
    description="The model asks OpenAI for the time, in UTC.",
    kind=Kind.TOOL,
    provider=Provider.OPENAI,
    category="Utility",
    function="date_time",
    wires={RESPONSES: lambda _: Fragment({"tools": [{"type": "clock"}]}, names=("clock",))},
    triggers=Triggers(tool_types=("clock",)),
)


def _video(context: BuildContext) -> Fragment:
    if not (context.config.get("fileIds") or context.ask.verbatim):
        raise Obstacle(
            Reason.CONFIG_MISSING,
            "Video Reading has no video to read.",
            "Enter the ids of videos that were uploaded to OpenAI in the Video Reading settings.",
        )
    # Only a gateway client has this setting: it may read its own videos.
    execution = context.config.get("execution", "server")
    return Fragment({"tools": [{"type": "video_read", "execution": execution}]})


def _needs_no_handoff(context: ConflictContext) -> None:
    hands_off = context.own_tools or context.active.keys() & {"openai-shell", "openai-apply-patch"}
    if hands_off and not context.ask.verbatim:
        raise conflict(
            "OpenAI reads no video beside a tool that Turing runs, so Video Reading is withheld.",
            "Move it to an agent that has only tools that OpenAI runs.",
        )


VIDEO = Capability(
    key="openai-video",
    label="Video Reading",
    description="The model looks at frames and listens to parts of videos that OpenAI holds.",
    kind=Kind.TOOL,
    provider=Provider.OPENAI,
    category="Media",
    function="video_reading",
    config_schema=schema(
        fileIds=names("File ids", "The uploaded videos to read.") | {"x-narrow": "subset"}
    ),
    wires={RESPONSES: _video},
    gives_way=_needs_no_handoff,
    triggers=Triggers(tool_types=("video_read",)),
)
