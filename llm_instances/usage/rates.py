"""The rates that a call can be billed at, as an operator gives them in `pricesJson`."""

from capabilities.catalog.gemini.vertex import SEARCH_RATES
from capabilities.descriptor import schema
from capabilities.messages import Json

# By function. Searches have a count and a price of their own.
TOOLS_WITH_FEES = (
    *("code_execution", "bash", "file_search", "image_generation", "web_fetch"),
    *("hosted_shell", "video_reading", "maps"),
)
MEDIA = ("Audio", "Image", "Video")
STORAGE = "cacheStoragePerMillionHours"
AUDIO_SECONDS, CHARACTERS, IMAGES = "audioPerHour", "charactersPerMillion", "imagesPerThousand"
# The rates that are not of tokens, and how many of their counts each is the price of.
UNITS = {STORAGE: 1_000_000, AUDIO_SECONDS: 3600, CHARACTERS: 1_000_000, IMAGES: 1000}
OTHER_SEARCHES = frozenset(SEARCH_RATES.values())  # each stands in for `searchesPerThousand`
UNITS |= dict.fromkeys(SEARCH_RATES.values(), 1000)


def _price(title: str) -> Json:
    return {"type": "number", "minimum": 0, "maximum": 100_000, "title": title}


def _factors(title: str) -> Json:
    factor = {"type": "number", "minimum": 0, "maximum": 100}
    return {"type": "object", "additionalProperties": factor, "title": title}


_PER_MILLION = {
    "inputPerMillion": _price("Input, per million tokens"),
    "outputPerMillion": _price("Output, per million tokens"),
    "reasoningPerMillion": _price("Reasoning, per million tokens"),
    "cacheReadPerMillion": _price("Cache reads, per million tokens"),
    "cacheWritePerMillion": _price("Five-minute cache writes, per million tokens"),
    "cacheWrite1hPerMillion": _price("One-hour cache writes, per million tokens"),
    "cacheWrite12hPerMillion": _price("Twelve-hour cache writes, per million tokens"),
    **{
        f"{kind}{medium}PerMillion": _price(f"{medium} {label}, per million tokens")
        for kind, label in (("input", "input"), ("cacheRead", "cache reads"), ("output", "output"))
        for medium in MEDIA
    },
}
_PER_THOUSAND = {
    "searchesPerThousand": _price("Web searches, per thousand"),
    "enterpriseSearchesPerThousand": _price("Enterprise web searches, per thousand"),
    "exaSearchesPerThousand": _price("Exa searches, per thousand"),
    "parallelSearchesPerThousand": _price("Parallel searches, per thousand"),
    "requestsPerThousand": _price("Requests, per thousand"),
}
RATES = {
    **_PER_MILLION,
    **_PER_THOUSAND,
    STORAGE: _price("Cache storage, per million tokens for an hour"),
    AUDIO_SECONDS: _price("Transcription, per hour of sound"),
    CHARACTERS: _price("Speech, per million characters"),
    IMAGES: _price("Images, per thousand"),
}

PRICES_SCHEMA = schema(
    **RATES,
    longContext={
        **schema(aboveTokens={"type": "integer", "minimum": 0}, **_PER_MILLION),
        "required": ["aboveTokens"],
        "title": "Prices for a call with more input than aboveTokens",
    },
    toolCallsPerThousand={
        **schema(**{name: _price(f"{name}, per thousand") for name in TOOLS_WITH_FEES}),
        "title": "Calls of the provider's tools, per thousand, beyond their tokens",
    },
    otherPerUnit={
        "type": "object",
        "additionalProperties": _price("Dollars for each"),
        "title": "Whatever else a usage row names as unpriced, for each one: 0 if it is free",
    },
    serviceTiers=_factors('What each tier multiplies token prices by, such as {"flex": 0.5}'),
    regions=_factors('What each region multiplies token prices by, such as {"us": 1.1}'),
)
