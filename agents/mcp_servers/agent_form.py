"""An agent's choice of MCP tools, on its Settings tab. It asks no server, so it never waits."""

from typing import Any

from django import forms
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from agents.mcp_servers.models import Choice, McpServer
from agents.models import Agent


class ServersAndTools(forms.CheckboxSelectMultiple):
    """Its values are `SERVER` for a server, and `SERVER/NAME` for one of its tools."""

    class Media:
        css = {"all": ["turing/mcp.css"]}

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        ticked = _parse(value or ())
        servers = []
        for server in McpServer.objects.only("title", "tool_names"):
            chosen = ticked.get(str(server.pk), [])
            tools = sorted({*server.tool_names, *chosen})
            on = str(server.pk) in ticked
            servers.append({"row": server, "on": on, "chosen": chosen, "tools": tools})
        return render_to_string("mcp_servers/choice.html", {"name": name, "servers": servers})


class McpToolsField(forms.Field):
    widget = ServersAndTools

    def __init__(self) -> None:
        super().__init__(
            label="MCP servers",
            required=False,
            help_text="Servers that an operator has added under MCP servers.",
        )

    def clean(self, value: Any) -> Choice:
        if any("\0" in item for item in value):
            raise forms.ValidationError("Null characters are not allowed.")
        ticked = _parse(value)
        ids = forms.ModelMultipleChoiceField(McpServer.objects.only("id"), required=False)
        return {row.pk: ticked.get(str(row.pk)) or None for row in ids.clean(list(ticked))}

    def has_changed(self, initial: Any, data: Any) -> bool:
        return set(initial or ()) != set(data or ())


def ticks(agent: Agent) -> list[str]:
    return [
        f"{use.server_id}{suffix}"
        for use in agent.mcp_uses.all()
        for suffix in ("", *(f"/{name}" for name in use.tools or ()))
    ]


def _parse(values: Any) -> dict[str, list[str]]:
    ticked: dict[str, list[str]] = {value: [] for value in values if "/" not in value}
    for value in dict.fromkeys(values):
        server, _, tool = value.partition("/")
        if tool and server in ticked:
            ticked[server].append(tool)
    return ticked
