"""Computer use and realtime voice, which take the whole turn."""

from capabilities.catalog.openai.shared import CHAT, RESPONSES
from capabilities.catalog.properties import START_URL, text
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
    config_schema=schema(startUrl=START_URL),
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
        transcriptionModel=text(
            "Transcription model", "Writes down the caller's words.", default="gpt-transcribe"
        ),
    ),
    wires=dict.fromkeys((RESPONSES, CHAT), no_fragment),
)
