"""What OpenAI's capabilities have in common."""

from capabilities.catalog.reasoning_effort import nearest_effort
from capabilities.descriptor import Mix
from capabilities.messages import Json
from capabilities.verdicts import conflict

RESPONSES, CHAT = "openai-responses", "openai-chat"


def spelled(config: Json, **names: str) -> Json:
    """The settings that are set, under the wire's names: `spelled(config, top_k="topK")`."""
    return {wire_name: config[name] for wire_name, name in names.items() if name in config}


def refuse_minimal_effort(mix: Mix) -> None:
    asked = mix.active.get("reasoning-effort")
    if asked and nearest_effort(asked["value"], mix.abilities.efforts) == "minimal":
        raise conflict(
            f"{mix.target.model} refuses this tool at the reasoning effort “minimal”.",
            "Set Reasoning Effort to “low” or higher.",
        )
