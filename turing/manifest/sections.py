"""The kinds of thing in a file. Their fields and rules are those of the REST serializers."""

from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any

from django.db.models import QuerySet

from agents.api.agents import AgentSerializer
from agents.api.custom_tools import CustomToolSerializer
from agents.chat.compiled import CompiledAgent
from agents.knowledge.api import KnowledgeBaseSerializer
from agents.knowledge.models import KnowledgeBase
from agents.models import CustomTool
from agents.tools.mcp_servers.api import McpServerSerializer
from agents.tools.mcp_servers.models import McpServer
from llm_instances.api.accounts import ProviderAccountSerializer
from llm_instances.api.instances import LlmInstanceSerializer, LlmInstanceViewSet
from llm_instances.budgets.models import Budget
from llm_instances.models import ProviderAccount
from turing.alerts.api import AlertChannelSerializer
from turing.alerts.models import Channel
from turing.core.rest.serializers import Fields, ModelSerializer
from turing.gateway.api import RouteSerializer, RouteViewSet
from turing.gateway.models import Key
from turing.gateway.models.key import GRANTS
from turing.manifest import budgets
from turing.manifest.keys import FileKeySerializer
from turing.teams.api import TeamSerializer, TeamViewSet

VERSION = 1


@dataclass(frozen=True, eq=False)
class Section:
    """One top-level section of a file, such as `instances`."""

    name: str
    noun: str
    serializer: type[ModelSerializer[Any]]
    queryset: QuerySet[Any]
    # The field whose value heads an entry.
    key: str = "slug"

    @cached_property
    def fields(self) -> Fields:
        """The serializer's writable fields, by their names in a file."""
        fields = self.serializer().fields.items()
        return {
            name_in_file(name): field
            for name, field in fields
            if not field.read_only and name != "moveTogether"
        }

    def rows(self, **filters: Any) -> dict[str, Any]:
        """The stored rows by heading. HTTP tools that share a name are numbered."""
        rows: dict[str, Any] = {}
        found = self.queryset.filter(**filters).order_by("created_at")
        for row in sorted(found, key=lambda row: getattr(row, self.key)):
            name = getattr(row, self.key)
            headings = (f"{name} ({number})" if number > 1 else name for number in count(1))
            rows[next(heading for heading in headings if heading not in rows)] = row
        return rows


class BudgetSection(Section):
    def rows(self, **filters: Any) -> dict[str, Any]:
        return budgets.by_heading(self.queryset.filter(**filters))


ACCOUNTS = Section(
    "providerAccounts", "account", ProviderAccountSerializer, ProviderAccount.objects.all()
)
INSTANCES = Section("instances", "instance", LlmInstanceSerializer, LlmInstanceViewSet.queryset)
TEAMS = Section("teams", "team", TeamSerializer, TeamViewSet.queryset)
ROUTES = Section("routes", "route", RouteSerializer, RouteViewSet.queryset, "model")
TOOLS = Section("customTools", "HTTP tool", CustomToolSerializer, CustomTool.objects.all(), "name")
SERVERS = Section("mcpServers", "MCP server", McpServerSerializer, McpServer.objects.all())
BASES = Section(
    "knowledgeBases", "knowledge base", KnowledgeBaseSerializer, KnowledgeBase.objects.all()
)
AGENTS = Section(
    "agents",
    "agent",
    AgentSerializer,
    CompiledAgent.agents().prefetch_related("mcp_servers", "audience"),
)
KEYS = Section(
    "keys",
    "key",
    FileKeySerializer,
    Key.objects.exclude(slug=None).prefetch_related(*GRANTS, "rate_limit", "budget"),
)
CHANNELS = Section("alertChannels", "alert channel", AlertChannelSerializer, Channel.objects.all())
BUDGETS = BudgetSection(
    "budgets", "budget", budgets.FileBudgetSerializer, Budget.objects.all(), "key"
)

# Each comes after those that it refers to.
SECTIONS = (
    ACCOUNTS,
    INSTANCES,
    TEAMS,
    ROUTES,
    TOOLS,
    SERVERS,
    BASES,
    AGENTS,
    KEYS,
    CHANNELS,
    BUDGETS,
)

# Where REST has ids, a file has headings from these sections.
REFERENCES = {
    "providerAccount": ACCOUNTS,
    "llmInstances": INSTANCES,
    "embeddingInstance": INSTANCES,
    "rerankInstance": INSTANCES,
    "overflowRoute": ROUTES,
    "agents": AGENTS,
    "customTools": TOOLS,
    "mcpServers": SERVERS,
    "knowledgeBases": BASES,
    "team": TEAMS,
    "teams": TEAMS,
    "audienceTeams": TEAMS,
    "approvalTeam": TEAMS,
}
# Left out of an export while nobody has made a team.
TEAM_FIELDS = ("team", "teams", "audienceTeams", "openToAll", "approvalTeam")


def name_in_file(name: str) -> str:
    return name.removesuffix("Ids") + "s" if name.endswith("Ids") else name.removesuffix("Id")
