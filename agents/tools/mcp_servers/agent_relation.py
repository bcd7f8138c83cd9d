"""An agent's choice of MCP tools, on its Settings tab and over REST. It contacts no server."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any
from uuid import UUID

from django import forms
from django.contrib.auth.models import User
from rest_framework import serializers

from agents.admin.ticks import Ticks
from agents.models import Agent
from agents.relations import Relation, register
from agents.tools.mcp_servers.models import Choice, McpServer, McpServerUse, choice_of, choose
from capabilities.messages import Json
from turing.core.rest.fields import IdsField, JsonField, ListField
from turing.core.visibility import visible


class ServersAndTools(Ticks):
    """Checkboxes whose values are `SERVER` for a server, and `SERVER/NAME` for a tool."""

    template_name = "mcp_servers/choice.html"
    servers = McpServer.objects.none()  # until its field is narrowed to a user

    def rows(self, value: Any) -> list[dict[str, Any]]:
        ticked, rows = _parse(value or ()), []
        for pk, title, names in self.servers.values_list("pk", "title", "tool_names"):
            chosen = ticked.get(str(pk), [])
            server = {"id": str(pk), "title": title, "on": str(pk) in ticked}
            rows.append(server | {"chosen": chosen, "tools": sorted({*names, *chosen})})
        return rows


class McpToolsFormField(forms.Field):
    widget = ServersAndTools("mcp_servers_mcpserver")

    def __init__(self) -> None:
        super().__init__(
            label="MCP servers",
            required=False,
            help_text="Servers that an operator has added under MCP servers.",
        )

    def narrow_to(self, user: User) -> None:
        self.widget.servers = visible(McpServer.objects.all(), user)

    def clean(self, value: Any) -> Choice:
        if any("\0" in item for item in value):
            raise forms.ValidationError("Null characters are not allowed.")
        ticked = _parse(value)
        ids = forms.ModelMultipleChoiceField(self.widget.servers.only("id"), required=False)
        return {row.pk: ticked.get(str(row.pk)) or None for row in ids.clean(list(ticked))}

    def has_changed(self, initial: Any, data: Any) -> bool:
        return set(initial or ()) != set(data or ())


class McpToolsField(JsonField):
    def __init__(self) -> None:
        super().__init__(
            source="mcp_uses",
            required=False,
            help_text="By server id, the names of the tools to use. A server left out gives all.",
        )

    def to_representation(self, value: Any) -> Any:
        return {str(use.server_id): use.tools for use in value.all() if use.tools is not None}

    def to_internal_value(self, data: Any) -> Any:
        names = ListField(child=serializers.CharField(), allow_empty=False, allow_null=True)
        choice = {}
        for key, value in super().to_internal_value(data).items():
            tools = names.run_validation(value)
            server_id: UUID = serializers.UUIDField().run_validation(key)
            choice[server_id] = tools and list(dict.fromkeys(tools))
        return choice


class McpRelation(Relation):
    def read(self, agent: Agent) -> Choice:
        return choice_of(agent)

    def write(self, agent: Agent, value: Choice) -> None:
        choose(agent, value)

    def freeze(self, agent: Agent) -> Json:
        uses = [(str(pk), tools) for pk, tools in choice_of(agent).items()]
        chosen = {pk: tools for pk, tools in sorted(uses) if tools is not None}
        return {self.name: [pk for pk, _ in uses], "mcp_tools": chosen}

    def thaw(self, agent: Agent, rows: Sequence[Any], value: Json) -> None:
        super().thaw(agent, rows, value)
        servers = {str(row.pk): row for row in rows}
        uses = [
            McpServerUse(agent=agent, server=servers[pk], tools=value["mcp_tools"].get(pk))
            for pk in value[self.name]
            if pk in servers
        ]
        agent.hold("mcp_uses", uses)

    def describe(self, value: Json, names: Mapping[str, str]) -> list[str]:
        return [
            f"{names[pk]}: {tool}"
            for pk in value[self.name]
            for tool in value["mcp_tools"].get(pk, ["all its tools"])
        ]

    def form_initial(self, agent: Agent) -> list[str]:
        return [
            f"{server_id}{suffix}"
            for server_id, tools in choice_of(agent).items()
            for suffix in ("", *(f"/{name}" for name in tools or ()))
        ]

    def from_serializer(self, agent: Agent, data: dict[str, Any]) -> Choice | None:
        """Merge `mcpServerIds` and `mcpToolsJson`: either may be sent without the other."""
        if not data.keys() & {"mcp_servers", "mcp_uses"}:
            return None
        before = choice_of(agent)
        ids = [row.pk for row in data["mcp_servers"]] if "mcp_servers" in data else list(before)
        tools = data.get("mcp_uses", before)
        if strays := tools.keys() - {*ids, *before}:
            raise serializers.ValidationError(
                {"mcpToolsJson": f"{min(strays)} is not in mcpServerIds."}
            )
        return {server_id: tools.get(server_id) for server_id in ids}


def _parse(values: Any) -> dict[str, list[str]]:
    ticked: dict[str, list[str]] = {value: [] for value in values if "/" not in value}
    for value in dict.fromkeys(values):
        server, _, tool = value.partition("/")
        if tool and server in ticked:
            ticked[server].append(tool)
    return ticked


SERIALIZER_FIELDS: dict[str, Any] = {
    "mcp_server_ids": partial(IdsField, McpServer, source="mcp_servers", required=False),
    "mcp_tools_json": McpToolsField,
}
register(McpRelation("mcp_servers", "mcp_tools", McpToolsFormField(), SERIALIZER_FIELDS))
