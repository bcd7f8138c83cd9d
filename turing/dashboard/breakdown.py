"""Usage by instance, agent, key or capability."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.contrib.auth.models import User
from django.db.models import Model

from agents.models import Agent
from capabilities.names import plain_name
from capabilities.registry import registry
from llm_instances.models import LlmInstance
from llm_instances.usage.tallies.counting import Dimension
from turing.core import teams
from turing.core.fields import is_uuid
from turing.core.visibility import visible
from turing.gateway.models import Key


@dataclass(frozen=True)
class Breakdown:
    dimension: Dimension
    label: str
    permission: str
    parameter: str  # of the ledger's page
    model: type[Model] | None = None
    nobody: str = ""  # what to call the calls that have none

    def names(self, subjects: Sequence[str], user: User) -> dict[str, str]:
        if self.model is None:
            known = registry()
            return {key: plain_name(known[key]) if key in known else key for key in subjects}
        rows = self.model._default_manager.filter(pk__in=list(filter(is_uuid, subjects)))
        titles = {str(pk): title for pk, title in visible(rows, user).values_list("pk", "title")}
        gone = "Deleted" if teams.sees_everything(user) else "Deleted, or not yours"
        return {s: titles.get(s, f"{gone} ({s[:8]})") if s else self.nobody for s in subjects}


BREAKDOWNS = (
    Breakdown(
        Dimension.INSTANCE,
        "Instance",
        "llm_instances.view_llminstance",
        "llm_instance_id",
        LlmInstance,
        "No saved instance",
    ),
    Breakdown(Dimension.AGENT, "Agent", "agents.view_agent", "agent_id", Agent, "No agent"),
    Breakdown(Dimension.KEY, "Key", "gateway.view_key", "key_id", Key, "No gateway key"),
    Breakdown(Dimension.CAPABILITY, "Capability", "usage.view_usagerecord", "capability"),
)
