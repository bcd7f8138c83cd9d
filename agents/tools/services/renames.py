"""A tool's settings name a service by its slug, which follows a rename."""

from agents.models import Agent, AgentRevision
from agents.saving import save_agent
from agents.tools.services.models import Service
from capabilities.messages import Json
from llm_instances.models import InstanceCapability


def follow_service(before: Service, after: Service) -> None:
    for gate in InstanceCapability.objects.select_for_update().filter(
        config_json__has_key="service"
    ):
        if gate.config_json["service"] == before.slug:
            gate.config_json["service"] = after.slug
            gate.save(update_fields=["config_json"])
    agents = list(Agent.objects.select_for_update().exclude(capability_config_json={}))
    # First, so that the draft still equals its revision, and a rename needs no publishing.
    for revision in AgentRevision.objects.naming_services():
        configs = revision.settings["capability_config_json"]
        if _rename(configs, before.slug, after.slug):
            revision.follow({"capability_config_json": configs})
    for agent in agents:
        if _rename(agent.capability_config_json, before.slug, after.slug):
            save_agent(agent, update_fields=["capability_config_json"])


def _rename(configs: Json, old: str, new: str) -> bool:
    naming = [config for config in configs.values() if config.get("service") == old]
    for config in naming:
        config["service"] = new
    return bool(naming)
