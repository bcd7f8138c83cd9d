"""The gates of the gateway's endpoints beside chat. No agent can pick the two for sound."""

from capabilities.descriptor import Capability, Kind, Provider

SPEECH = Capability(
    key="gateway-speech",
    label="Speech",
    description="Gateway clients have a model of this instance read a text aloud.",
    kind=Kind.TOOL,
    provider=Provider.ANY,
    category="Gateway endpoints",
)

TRANSCRIPTION = Capability(
    key="gateway-transcription",
    label="Transcription",
    description="Gateway clients have a model of this instance transcribe or translate speech.",
    kind=Kind.TOOL,
    provider=Provider.ANY,
    category="Gateway endpoints",
)

DECLARED = {gate.key: gate for gate in (SPEECH, TRANSCRIPTION)}
# The gate of each endpoint that has one, by the endpoint's name in `Target.media`.
KEYS = {
    "images": "openai-image-generation",
    "speech": SPEECH.key,
    "transcription": TRANSCRIPTION.key,
    "translation": TRANSCRIPTION.key,
    "moderation": "moderation",
}
