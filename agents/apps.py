from django.apps import AppConfig


class AgentsConfig(AppConfig):
    name = "agents"

    def ready(self) -> None:
        from agents.models import Agent, Binding, CustomTool, CustomToolUse
        from turing.core import config_cache

        config_cache.watch(Agent, Binding, CustomTool, CustomToolUse)
