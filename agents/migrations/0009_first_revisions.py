from typing import Any

from django.db import migrations

FIELDS = (
    *("system_prompt", "native_capabilities", "request_options_json", "capability_config_json"),
    *("tool_choice", "strict", "temperature", "top_p", "max_output_tokens", "max_iterations"),
    *("max_tool_calls", "max_seconds", "max_turn_tokens", "max_result_characters"),
    *("approval_tools", "redact", "redact_terms"),
)


def record(apps: Any, schema_editor: Any) -> None:
    """Give each stored agent its first revision, which is live."""

    def links(model: str, agent: Any, target: str, name: str, *more: str) -> list[Any]:
        rows = apps.get_model(model).objects.filter(agent=agent)
        found = rows.values_list(target, f"{target}__{name}", *more)
        return [(str(pk), *rest) for pk, *rest in found]

    for agent in apps.get_model("agents.Agent").objects.filter(revisions=None):
        used = {
            "instances": links("agents.Binding", agent, "instance", "title"),
            "custom_tools": sorted(links("agents.CustomToolUse", agent, "tool", "name")),
            "knowledge_bases": sorted(links("knowledge.KnowledgeBaseUse", agent, "base", "title")),
            "mcp_servers": links("mcp_servers.McpServerUse", agent, "server", "title", "tools"),
        }
        names = {row[0]: row[1] for rows in used.values() for row in rows}
        value = {name: getattr(agent, name) for name in FIELDS}
        value |= {name: [row[0] for row in rows] for name, rows in used.items()}
        servers = sorted(used["mcp_servers"])
        value["mcp_tools"] = {pk: tools for pk, _, tools in servers if tools is not None}
        value["approval_team"] = None
        if team := agent.approval_team:
            value["approval_team"], names[str(team.pk)] = str(team.pk), team.title
        agent.revisions.create(
            number=1,
            value=value,
            names=names,
            used=True,
            is_live=True,
            created_at=agent.updated_at,
            published_at=agent.updated_at,
        )


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0008_revisions"),
        ("knowledge", "0003_teams"),
        ("mcp_servers", "0004_oauth"),
    ]

    operations = [migrations.RunPython(record, migrations.RunPython.noop)]
