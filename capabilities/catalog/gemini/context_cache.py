"""Gemini's explicit context cache. A call step creates and renews it."""

from capabilities.catalog.properties import number
from capabilities.descriptor import Capability, Kind, Provider, Triggers, no_fragment, schema

CONTEXT_CACHE = Capability(
    key="gemini-context-cache",
    label="Context Caching",
    description="Stores the system prompt and tools with Google, so that calls read them at a "
    "discount. Google charges for the storage by the hour.",
    kind=Kind.REQUEST_OPTION,
    provider=Provider.GEMINI,
    category="Cost",
    config_schema=schema(
        ttlSeconds=number("Lifetime", "In seconds; 3600 if empty. Use renews it.", minimum=60)
        | {"maximum": 7 * 86400, "x-narrow": "min"}
    ),
    wires={"gemini": no_fragment},
    triggers=Triggers(fields=("cachedContent", "cached_content")),
)
