from django.apps import AppConfig


class AgentsConfig(AppConfig):
    name = "agents"

    def ready(self) -> None:
        from agents.models import Agent, Binding, CustomTool, CustomToolUse
        from agents.renames import follow_tools
        from agents.revisions.uses import agents_using
        from llm_instances import team_limits
        from llm_instances.models import LlmInstance
        from turing.core import config_cache, in_use, renames

        team_limits.agent_finders.append(
            lambda teams: Agent.objects.filter(team__in=teams).values_list("pk", "team")
        )
        config_cache.watch(Agent, Binding, CustomTool, CustomToolUse)
        in_use.protect(LlmInstance, agents_using)
        in_use.protect(CustomTool, agents_using)
        renames.watch(CustomTool, "name", follow_tools)
