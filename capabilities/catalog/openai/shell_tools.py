"""OpenAI's tools for working a machine: Turing's sandbox, or a container of OpenAI's."""

from capabilities.catalog.openai.shared import (
    CONTAINER,
    RESPONSES,
    container,
    refuse_minimal_effort,
)
from capabilities.catalog.properties import NEEDS_SANDBOX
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
from capabilities.verdicts import conflict

_LOCAL = {"type": "shell", "environment": {"type": "local"}}

# These two have no triggers. A gateway client runs its own, which are then as free as functions.
SHELL = Capability(
    key="openai-shell",
    label="Shell",
    description="The model runs shell commands in Turing's sandbox.",
    kind=Kind.TOOL,
    provider=Provider.OPENAI,
    category="Code",
    function="bash",
    opens_files=True,
    wires={RESPONSES: lambda _: Fragment({"tools": [_LOCAL]}, names=("shell",))},
    executor_fix=NEEDS_SANDBOX,
)

APPLY_PATCH = Capability(
    key="openai-apply-patch",
    label="Apply Patch",
    description="The model creates, changes and deletes files in the conversation's workspace.",
    kind=Kind.TOOL,
    provider=Provider.OPENAI,
    category="Code",
    function="apply_patch",
    wires={
        RESPONSES: lambda _: Fragment({"tools": [{"type": "apply_patch"}]}, names=("apply_patch",))
    },
    executor_fix=NEEDS_SANDBOX,
)


def _hosted_shell(context: BuildContext) -> Fragment:
    environment = {"type": "container_auto", **container(context.config)}
    return Fragment({"tools": [{"type": "shell", "environment": environment}]}, names=("shell",))


def _one_shell(context: ConflictContext) -> None:
    refuse_minimal_effort(context)
    if SHELL.key in context.active:
        raise conflict(
            "A request has one shell, and Shell already runs in Turing's sandbox.",
            "Unpick Shell or Hosted Shell.",
        )


HOSTED_SHELL = Capability(
    key="openai-hosted-shell",
    label="Hosted Shell",
    description="The model runs shell commands in OpenAI's sandbox. Files that it cites are kept.",
    kind=Kind.TOOL,
    provider=Provider.OPENAI,
    category="Code",
    function="hosted_shell",
    takes_files="upload",
    config_schema=schema(**CONTAINER),
    wires={RESPONSES: _hosted_shell},
    gives_way=_one_shell,
    triggers=Triggers(tool_types=("shell",)),
)
