"""A verdict as a page shows it."""

from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

from django.urls import reverse

from agents.admin.tabs import TABS, tab_url
from capabilities.descriptor import Kind
from capabilities.registry import label_of, registry
from capabilities.verdicts import Reason, Status, Verdict
from llm_instances.connection import Connection

_OBSTACLES = {
    Reason.INSTANCE_GATE_OFF: "Gate closed",
    Reason.VENDOR_UNSUPPORTED: "Not offered",
    Reason.MODEL_UNSUPPORTED: "Not on this model",
    Reason.CONFIG_MISSING: "Needs settings",
    Reason.EXECUTOR_UNAVAILABLE: "Cannot run here",
}


@dataclass(frozen=True)
class ShownVerdict:
    """What becomes of one thing on one instance, or what would if it were asked for."""

    agent_id: UUID
    connection: Connection
    verdict: Verdict
    asked: bool = True
    # The labels of what asking for it would stop.
    displaces: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        return label_of(self.verdict.key)

    @property
    def is_problem(self) -> bool:
        return self.asked and bool(self.verdict.reason) and not self.verdict.by_design

    @property
    def is_foreign(self) -> bool:
        """Whether it only says that this vendor lacks something which nobody has asked for."""
        verdict = self.verdict
        lacked = verdict.status is Status.DROPPED and verdict.reason is Reason.VENDOR_UNSUPPORTED
        return lacked and not self.asked

    @property
    def is_open(self) -> bool:
        """Whether its reason shows without a click."""
        return self.is_problem or bool(self.displaces)

    @property
    def waits_for_a_call(self) -> bool:
        capability, verdict = registry().get(self.verdict.key), self.verdict
        quiet = verdict.by_design and verdict.reason is Reason.CONFLICT
        return bool(capability and capability.voice_only and quiet)

    @property
    def word(self) -> str:
        verdict = self.verdict
        if verdict.status is Status.ACTIVE:
            word = "Fires" if self.asked else "Would fire"
            return f"{word} in part" if verdict.reason and not verdict.by_design else word
        if self.waits_for_a_call:
            return "Ready for calls" if self.asked else "Would take calls"
        if verdict.by_design:
            return "Stands by" if self.asked else "Would stand by"
        if verdict.status is Status.REPLACED:
            return "Replaced" if self.asked else "Would be replaced"
        if self.asked:
            return "Dropped"
        return _OBSTACLES.get(verdict.reason or Reason.CONFLICT, "Would clash")

    @property
    def tone(self) -> str:
        if self.is_problem:
            return "t-dropped" if self.verdict.status is Status.DROPPED else "t-caution"
        return "t-active" if self.verdict.status is Status.ACTIVE or self.waits_for_a_call else ""

    @property
    def on_instance(self) -> bool:
        return self.verdict.fix_url == self.connection.page

    @cached_property
    def fix_link(self) -> dict[str, str]:
        """The instance's page, or else the very control on the agent's pages."""
        key = self.verdict.key
        if self.on_instance:
            return {"url": self.verdict.fix_url, "text": "Open the instance"}
        if self.verdict.fix_url.startswith(reverse("admin:mcp_servers_mcpserver_changelist")):
            return {"url": self.verdict.fix_url, "text": "Open the server"}
        tab = "change"
        if capability := registry().get(key):
            tab = "capabilities" if capability.kind is Kind.TOOL else "options"
        return {"url": f"{tab_url(tab, self.agent_id)}#choice-{key}", "text": f"Open {TABS[tab]}"}
