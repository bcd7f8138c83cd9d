"""The kinds of service, and the options of each."""

from dataclasses import dataclass

from capabilities.catalog.properties import names, text
from capabilities.descriptor import schema
from capabilities.messages import Json


@dataclass(frozen=True, kw_only=True)
class ServiceKind:
    id: str
    label: str
    options_schema: Json
    # Where it is hosted, if it is. A call to that URL needs a key.
    default_url: str = ""
    # What people paste after the base URL.
    endpoints: tuple[str, ...] = ()
    # The path of a URL that has none.
    default_path: str = ""


def _price(title: str, description: str) -> Json:
    number = {"type": "number", "minimum": 0, "maximum": 100_000}
    return text(title, f"In US dollars, {description}") | number


_UNLISTED = "for a host or a model with no list price. 0 if it is free."

PERPLEXITY = ServiceKind(
    id="perplexity",
    label="Perplexity",
    default_url="https://api.perplexity.ai",
    endpoints=("/responses", "/search", "/chat/completions", "/v1"),
    options_schema=schema(
        api=text(
            "API",
            "If not set, each agent's settings decide. search writes no answer.",
            enum=["responses", "search", "sonar"],
        ),
        searchesPerThousand=_price(
            "Price of a thousand searches", "for search, which states no cost."
        ),
    ),
)

SEARXNG = ServiceKind(
    id="searxng",
    label="SearXNG",
    endpoints=("/search",),
    options_schema=schema(
        language=text("Language", "Such as en or pt-BR."),
        safeSearch=text("Safe search", enum=["off", "moderate", "strict"], default="moderate"),
        username=text("User name", "For basic authentication. The key is then the password."),
    ),
)

# No list, exclusion, other cluster or date math, and a pattern starts with some of the name.
_INDEX = {"type": "string", "pattern": r'^(?![_.*+-])[^\s,/\\?"<>|#:]+$(?!\n)', "maxLength": 255}

ELASTICSEARCH = ServiceKind(
    id="elasticsearch",
    label="Elasticsearch or OpenSearch",
    options_schema=schema(
        indexes=names("Indexes", "Agents can read only these names, aliases or patterns (logs-*).")
        | {"items": _INDEX, "minItems": 1},
        username=text("User name", "The key is then the password. Otherwise it is an API key."),
    )
    | {"required": ["indexes"]},
)

TRANSCRIPTION = ServiceKind(
    id="transcription",
    label="Speech to text (OpenAI-compatible)",
    default_url="https://api.openai.com/v1",
    endpoints=("/audio/transcriptions",),
    default_path="/v1",
    options_schema=schema(
        model=text("Model", default="gpt-transcribe"),
        pricePerHour=_price("Price of an hour of audio", _UNLISTED),
    ),
)

SPEAKER, REALTIME_SPEAKER = "gpt-4o-mini-tts", "gpt-realtime-2.1-mini"

SPEECH = ServiceKind(
    id="speech",
    label="Text to speech (OpenAI-compatible)",
    default_url="https://api.openai.com/v1",
    endpoints=("/audio/speech", "/realtime"),
    default_path="/v1",
    options_schema=schema(
        model=text(
            "Model", f"If empty: {REALTIME_SPEAKER} at OpenAI, and {SPEAKER} on any other host."
        ),
        voice=text("Voice", default="alloy"),
        format=text(
            "Format",
            "A realtime model always gives wav.",
            enum=["mp3", "opus", "aac", "flac", "wav"],
            default="mp3",
        ),
        charactersPerMillion=_price("Price of a million characters", _UNLISTED),
    ),
)

KINDS = {kind.id: kind for kind in (PERPLEXITY, SEARXNG, ELASTICSEARCH, TRANSCRIPTION, SPEECH)}
