from django.apps import AppConfig


class McpServersConfig(AppConfig):
    name = "agents.mcp_servers"
