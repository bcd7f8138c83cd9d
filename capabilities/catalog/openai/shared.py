"""What OpenAI's capabilities have in common."""

from capabilities.catalog.properties import names, text
from capabilities.catalog.reasoning_effort import nearest_effort
from capabilities.descriptor import ConflictContext
from capabilities.messages import Json
from capabilities.verdicts import conflict

RESPONSES, CHAT = "openai-responses", "openai-chat"
CONTAINER = {
    "memoryLimit": text("Memory", "More costs more.", enum=["1g", "4g", "16g", "64g"]),
    "fileIds": names("File ids", "Uploaded files to put in the sandbox.") | {"x-narrow": "subset"},
    "networkDomains": names("Reachable domains", "With none, the sandbox has no network.")
    | {"x-operator": True},
}


def renamed(config: Json, **names: str) -> Json:
    """The settings that are set, under the wire's names: `renamed(config, top_k="topK")`."""
    return {wire_name: config[name] for wire_name, name in names.items() if name in config}


def container(config: Json) -> Json:
    """The settings of `CONTAINER`, under the wire's names."""
    settings = renamed(config, memory_limit="memoryLimit", file_ids="fileIds")
    if reachable := config.get("networkDomains"):
        settings["network_policy"] = {"type": "allowlist", "allowed_domains": reachable}
    return settings


def refuse_minimal_effort(context: ConflictContext) -> None:
    asked = context.active.get("reasoning-effort")
    if asked and nearest_effort(asked["value"], context.abilities.efforts) == "minimal":
        raise conflict(
            f"{context.target.model} refuses this tool at the reasoning effort “minimal”.",
            "Set Reasoning Effort to “low” or higher.",
        )
