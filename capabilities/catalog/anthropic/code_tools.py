"""Claude's tools for working a machine. Anthropic runs code execution, and Turing the rest."""

from collections.abc import Callable

from capabilities.catalog.properties import NEEDS_SANDBOX, START_URL, names, number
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
from capabilities.messages import Json
from capabilities.verdicts import Obstacle, Reason, conflict


def _tool(key: str, version: str, name: str) -> dict[str, Callable[[BuildContext], Fragment]]:
    def build(context: BuildContext) -> Fragment:
        tool: Json = {"type": context.abilities.tool_versions.get(key, version), "name": name}
        if most := context.config.get("maxCharacters"):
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
    executor_fix=NEEDS_SANDBOX,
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
    executor_fix=NEEDS_SANDBOX,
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


CODE_KEY = "anthropic-code-execution"


def _code_execution(context: BuildContext) -> Fragment:
    version = context.abilities.tool_versions.get(CODE_KEY, "code_execution_20260521")
    return Fragment(
        {"tools": [{"type": version, "name": "code_execution"}]},
        names=("code_execution", "bash_code_execution", "text_editor_code_execution"),
    )


CODE_EXECUTION = Capability(
    key=CODE_KEY,
    label="Code Execution",
    description="Claude runs code in Anthropic's sandbox, and Turing keeps the files it makes.",
    kind=Kind.TOOL,
    provider=Provider.ANTHROPIC,
    category="Code",
    function="code_execution",
    takes_files="upload",
    wires={"anthropic": _code_execution},
    triggers=Triggers(
        tool_types=("code_execution",), fields=("container",), betas=("code-execution",)
    ),
)


def _skill(entry: str) -> Json:
    skill_id, _, version = entry.partition("@")
    kind = "custom" if skill_id.startswith("skill_") else "anthropic"
    return {"type": kind, "skill_id": skill_id} | ({"version": version} if version else {})


def _skills(context: BuildContext) -> Fragment:
    if "skills" not in context.config:
        raise Obstacle(
            Reason.CONFIG_MISSING,
            "Skills has no skill to load.",
            "Enter some in the Skills settings, such as xlsx or pptx.",
        )
    return Fragment({"container": {"skills": [*map(_skill, context.config["skills"])]}})


def _skills_give_way(context: ConflictContext) -> None:
    if CODE_KEY not in context.active:
        raise conflict(
            "Skills run in Anthropic's sandbox, and Code Execution is not active.",
            f"Pick {CODE_EXECUTION.full_name} too.",
        )


SKILLS = Capability(
    key="anthropic-skills",
    label="Skills",
    description="Claude uses packaged know-how, such as for Office files, in Code Execution.",
    kind=Kind.TOOL,
    provider=Provider.ANTHROPIC,
    category="Code",
    function="skills",
    config_schema=schema(
        skills=names("Skills", "xlsx, docx, pptx, pdf, or your own skill_… ids. Pin with @version.")
        | {"x-narrow": "subset"}
    ),
    wires={"anthropic": _skills},
    gives_way=_skills_give_way,
    implies=(CODE_KEY,),
    triggers=Triggers(fields=("container.skills",), betas=("skills",)),
)


COMPUTER_KEY = "anthropic-computer-use"
_COMPUTER_BETAS = {
    "computer_20251124": ("computer-use-2025-11-24",),
    "computer_20250124": ("computer-use-2025-01-24",),
}


def _computer(context: BuildContext) -> Fragment:
    version = context.abilities.tool_versions.get(COMPUTER_KEY, "computer_toolset_20260801")
    tool: Json = {"type": version}
    # The toolset learns the display's size from the screenshots.
    if "toolset" not in version:
        tool |= {
            "name": "computer",
            "display_width_px": context.config.get("displayWidth", 1280),
            "display_height_px": context.config.get("displayHeight", 800),
        }
    return Fragment({"tools": [tool]}, betas=_COMPUTER_BETAS.get(version, ()), names=("computer",))


COMPUTER_USE = Capability(
    key=COMPUTER_KEY,
    label="Computer Use",
    description="Claude works a browser by screenshots, clicks and keys. It takes the whole turn.",
    kind=Kind.TOOL,
    provider=Provider.ANTHROPIC,
    category="Computer",
    function="computer_use",
    owns_turn=True,
    config_schema=schema(
        startUrl=START_URL,
        displayWidth=number("Display width", "In pixels.", 320, maximum=3840),
        displayHeight=number("Display height", "In pixels.", 240, maximum=2160),
    ),
    wires={"anthropic": _computer},
    executor_fix="Install a computer-use driver on the server.",
    triggers=Triggers(tool_types=("computer_",), betas=("computer-use",)),
)
