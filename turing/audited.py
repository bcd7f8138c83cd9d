"""Register the models whose changes the audit log records."""

from django.contrib.auth.models import Group, User

from agents.knowledge.models import KnowledgeBase, KnowledgeBaseUse
from agents.models import Agent, Binding, CustomTool, CustomToolUse
from agents.tools.mcp_servers.models import McpLogin, McpServer, McpServerUse
from agents.tools.services.models import Service
from capabilities.registry import registry
from llm_instances.billing.models import VendorAccount
from llm_instances.budgets.models import Budget, name_subjects
from llm_instances.dependants import labels
from llm_instances.models import InstanceCapability, LlmInstance, ProviderAccount, TeamInstance
from llm_instances.usage.models import PriceList
from turing.alerts.models import Channel
from turing.core.audit import watch
from turing.core.models import Team, Token
from turing.gateway.models import Key, Route, RouteTarget
from turing.gateway.models.key import GRANTS
from turing.signon.models import Identity


def watch_all() -> None:
    watch(ProviderAccount, "provider-account")
    watch(LlmInstance, "instance")
    watch(InstanceCapability, "gate", name=_gate_name, named_by=["instance"], default=_gate_default)
    # A subject may be an end user's id. The name tells the others.
    watch(Budget, "budget", secret=["subject"], name=_budget_name)
    watch(VendorAccount, "vendor-account", ignored=["job"])
    watch(PriceList, "price-list", ignored=["data", "fetched_at"])
    watch(Channel, "alert-channel")

    attached = {
        "instances": Binding,
        "custom_tools": CustomToolUse,
        "knowledge_bases": KnowledgeBaseUse,
        "mcp_servers": McpServerUse,
    }
    watch(McpLogin, "mcp-login")
    watch(
        Agent,
        "agent",
        links=attached | {"audience": Agent.audience.through},
        ignored=["review_id", "deciding_team"],
    )
    watch(CustomTool, "custom-tool", links={"teams": CustomTool.teams.through})
    watch(McpServer, "mcp-server", links={"teams": McpServer.teams.through}, ignored=["tool_names"])
    watch(Service, "service", links={"teams": Service.teams.through})
    watch(KnowledgeBase, "knowledge-base")

    grants = {name: getattr(Key, name).through for name in GRANTS}
    watch(Key, "key", links=grants, secret=["digest"], ignored=["review_id"])
    watch(Route, "route", links={"instances": RouteTarget})

    granted = {"roles": User.groups.through, "permissions": User.user_permissions.through}
    watch(User, "user", links=granted, secret=["password"], ignored=["last_login"])
    watch(Identity, "identity", ignored=["given_role_ids", "given_team_ids", "given_superuser"])
    watch(Team, "team", links={"members": Team.members.through, "instances": TeamInstance})
    watch(Group, "role", links={"permissions": Group.permissions.through})
    watch(Token, "token", secret=["digest"], name=lambda token: f"{token} of {token.user}")


def _gate_name(gate: InstanceCapability) -> str:
    return f"{labels([gate.key])} ({gate.key}) on {gate.instance}"


def _gate_default(gate: InstanceCapability) -> dict[str, bool]:
    """All but a provider's tools are open without a row."""
    capability = registry().get(gate.key)
    return {"enabled": True} if capability and not capability.is_native_tool else {}


def _budget_name(budget: Budget) -> str:
    name_subjects([budget])
    return str(budget)
