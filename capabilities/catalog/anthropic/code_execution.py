"""Code execution in Anthropic's sandbox."""

from capabilities.descriptor import Capability, Fragment, Kind, Provider, Setting, Triggers

KEY = "anthropic-code-execution"


def _build(setting: Setting) -> Fragment:
    version = setting.abilities.tool_versions.get(KEY, "code_execution_20260521")
    return Fragment(
        {"tools": [{"type": version, "name": "code_execution"}]},
        names=("code_execution", "bash_code_execution", "text_editor_code_execution"),
    )


CODE_EXECUTION = Capability(
    key=KEY,
    label="Code Execution",
    description="Claude runs code in Anthropic's sandbox, and Turing keeps the files it makes.",
    kind=Kind.TOOL,
    provider=Provider.ANTHROPIC,
    category="Code",
    function="code_execution",
    wires={"anthropic": _build},
    triggers=Triggers(
        tool_types=("code_execution",), fields=("container",), betas=("code-execution", "skills")
    ),
)
