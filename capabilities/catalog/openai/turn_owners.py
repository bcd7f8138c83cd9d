"""Computer use and realtime voice, which take the whole turn and need Turing to run them."""

from capabilities.catalog.openai.shared import CHAT, RESPONSES
from capabilities.catalog.properties import text
from capabilities.descriptor import (
    Capability,
    Fragment,
    Kind,
    Provider,
    Triggers,
    no_fragment,
    schema,
)

COMPUTER_USE = Capability(
    key="openai-computer-use",
    label="Computer Use",
    description="The model works a screen through screenshots, clicks and keys.",
    kind=Kind.TOOL,
    provider=Provider.OPENAI,
    category="Computer",
    function="computer_use",
    owns_turn=True,
    wires={RESPONSES: lambda _: Fragment({"tools": [{"type": "computer"}]}, names=("computer",))},
    executor_fix="Set up a computer-use driver on this server, or remove it from the agent.",
    triggers=Triggers(tool_types=("computer",)),
)

REALTIME_VOICE = Capability(
    key="openai-realtime-voice",
    label="Realtime Voice",
    description="A spoken conversation, straight between the browser and OpenAI.",
    kind=Kind.TOOL,
    provider=Provider.OPENAI,
    category="Media",
    function="realtime_voice",
    owns_turn=True,
    voice_only=True,
    config_schema=schema(
        model=text("Realtime model", default="gpt-realtime-2.1"),
        voice=text("Voice", "Such as marin or cedar.", default="marin"),
    ),
    wires=dict.fromkeys((RESPONSES, CHAT), no_fragment),
    executor_fix="Enable voice calls on this server, or remove it from the agent.",
)
