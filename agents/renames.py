"""Authors name tools in guards, tool choices and graders. Those names follow a rename."""

from collections.abc import Sequence
from typing import Any, Protocol

from django.dispatch import Signal

from agents.models import Agent, AgentRevision
from agents.revisions import values
from agents.saving import save_agent
from agents.tools.base import ServerTools
from agents.tools.registry import BrokenSupplier, attachments_of

# Sent with `agent`, and `names`: the new name for each that the agent's tools no longer have.
tools_renamed = Signal()


class Attachable(Protocol):
    @property
    def pk(self) -> Any: ...

    @property
    def agents(self) -> Any: ...

    @property
    def known_as(self) -> Sequence[str]: ...


def follow_tools(before: Attachable, after: Attachable) -> None:
    renamed = dict(zip(before.known_as, after.known_as, strict=True))
    agents = list(after.agents.select_for_update(of=["self"]))
    # First, so that the draft still equals its revision, and a rename needs no publishing.
    for revision in AgentRevision.objects.filter(names__has_key=str(after.pk)):
        settings = revision.settings
        if renamed.keys() & {settings["tool_choice"], *settings["approval_tools"]}:
            revision.follow(_followed(values.thaw(revision), renamed)[0])
    for agent in agents:
        fields, moved = _followed(agent, renamed)
        if any(getattr(agent, name) != value for name, value in fields.items()):
            vars(agent).update(fields)
            save_agent(agent, update_fields=fields)
        tools_renamed.send(type(after), agent=agent, names=moved)


def _followed(agent: Agent, renamed: dict[str, str]) -> tuple[dict[str, Any], dict[str, str]]:
    """The agent's fields that name tools, after the rename; and the names that have moved."""
    attachments = attachments_of(agent)
    # A guard holds for every tool of its name, so it stays on one that shared the old name.
    shared = {name for found in attachments for name in found.names}
    if any(isinstance(found, BrokenSupplier) for found in attachments):
        shared.update(renamed)  # its tools' names are unknown
    guards = [
        name
        for old in agent.approval_tools
        for name in ([old] * (old in shared) + [renamed[old]] if old in renamed else [old])
    ]
    # The model knows a name as one tool's, and a server's tool gives way to any other.
    others = (found for found in attachments if not isinstance(found, ServerTools))
    kept = {name for found in others for name in found.names}
    moved = {old: new for old, new in renamed.items() if old not in kept}
    choice = moved.get(agent.tool_choice, agent.tool_choice)
    return {"approval_tools": list(dict.fromkeys(guards)), "tool_choice": choice}, moved
