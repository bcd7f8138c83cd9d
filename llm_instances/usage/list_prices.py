"""Vendors' list prices, from genai-prices. Its own sums are too slow to run for every call."""

import asyncio
import time
from collections.abc import Mapping
from datetime import UTC, datetime
from decimal import Decimal
from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from genai_prices.data_snapshot import DataSnapshot
    from genai_prices.types import ModelInfo, Provider

# For each rate, its steps from the highest down: the input tokens above which a price holds.
Rates = Mapping[str, tuple[tuple[int, Decimal], ...]]

STANDARD_TIERS = frozenset({"", "auto", "default", "standard", "on_demand", "unspecified"})

_NAMES = {
    "input_mtok": "inputPerMillion",
    "output_mtok": "outputPerMillion",
    "output_reasoning_mtok": "reasoningPerMillion",
    "cache_read_mtok": "cacheReadPerMillion",
    "cache_write_mtok": "cacheWritePerMillion",
    "cache_write_1h_mtok": "cacheWrite1hPerMillion",
    "input_audio_mtok": "inputAudioPerMillion",
    "input_image_mtok": "inputImagePerMillion",
    "input_video_mtok": "inputVideoPerMillion",
    "cache_audio_read_mtok": "cacheReadAudioPerMillion",
    "cache_image_read_mtok": "cacheReadImagePerMillion",
    "output_audio_mtok": "outputAudioPerMillion",
    "output_image_mtok": "outputImagePerMillion",
    "output_video_mtok": "outputVideoPerMillion",
    "audio_hours": "audioPerHour",
    "input_mchars": "charactersPerMillion",
    "web_searches_kcount": "searchesPerThousand",
    "storage_searches_kcount": "file_search",
    "requests_kcount": "requestsPerThousand",
}


async def load() -> None:
    """Await it before pricing on an event loop, which reading the list would stall."""
    if not _snapshot.cache_info().currsize:
        await asyncio.to_thread(_snapshot)


def listed(provider: str, models: tuple[str, ...], tier: str) -> Rates:
    """The rates of the first of these models that is known. Empty if there are none."""
    # Prices change with the date, and some with the time of day.
    return _rates(provider, models, tier, int(time.time()) // 60) if provider else {}


@lru_cache(maxsize=1024)
def first_listed(provider: str, models: tuple[str, ...]) -> str:
    """The first of these names that the list knows, or else the first."""
    return next((name for name in models if provider and _find(provider, name)), models[0])


@lru_cache(maxsize=1024)
def _rates(provider_id: str, models: tuple[str, ...], tier: str, minute: int) -> Rates:
    from genai_prices.types import TieredPrices

    found = next(filter(None, (_find(provider_id, name) for name in models)), None)
    if found is None:
        return {}
    provider, model = found
    now = datetime.fromtimestamp(minute * 60, UTC)
    context = {}
    if tier not in STANDARD_TIERS:
        dial = "speed" if (provider_id, tier) == ("anthropic", "fast") else "service_tier"
        context = {"processing" if tier == "batch" else dial: tier}
        # A host that resells a model does not share its maker's tiers.
        own = any(model is other for other in provider.models)
        if not own or not any(
            variant.when == context and (not variant.constraint or variant.constraint.active(now))
            for variant in model.price_variants or ()
        ):
            return {}
    prices = vars(model.get_prices(now, context))
    rates = {}
    for key, name in _NAMES.items():
        price = prices.get(key)
        if isinstance(price, TieredPrices):
            steps = [(step.start, step.price) for step in reversed(price.tiers)]
            rates[name] = (*steps, (-1, price.base))
        elif price is not None:
            rates[name] = ((-1, price),)
    return rates


@lru_cache(maxsize=1024)
def _find(provider: str, model: str) -> "tuple[Provider, ModelInfo] | None":
    try:
        return _snapshot().find_provider_model(model, None, provider, None)
    except LookupError:
        return None


@cache
def _snapshot() -> "DataSnapshot":
    # Imported on first use: it takes more than half a second.
    from genai_prices.data_snapshot import get_snapshot

    return get_snapshot()
