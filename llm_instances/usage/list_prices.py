"""Vendors' list prices, from genai-prices. Its own sums are too slow to run for every call."""

import asyncio
import logging
import threading
import time
import zlib
from collections.abc import Mapping
from datetime import UTC, datetime
from decimal import Decimal
from functools import cache, lru_cache
from typing import TYPE_CHECKING

import msgspec

from llm_instances.usage.models import PriceList
from turing.core import config_cache, db

if TYPE_CHECKING:
    from genai_prices.data_snapshot import DataSnapshot
    from genai_prices.types import ModelInfo, ModelPrice, Provider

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

# What `parse` raises for a list that is damaged, or in a format that it does not know.
UNREADABLE = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)

logger = logging.getLogger(__name__)
_switching = threading.Lock()
_digest = ""  # of the download in use. Empty: the release's own list.


async def load() -> None:
    """Await it before pricing on an event loop, which reading the list would stall."""
    if await config_cache.cached("price-list", _stored_digest) != _digest:
        await asyncio.wrap_future(db.submit(catch_up))
    if not _snapshot.cache_info().currsize:
        await asyncio.to_thread(_snapshot)


def catch_up() -> None:
    """Switch to the list that an operator has chosen, if this process has not yet."""
    global _digest
    if _stored_digest() == _digest:
        return
    from genai_prices.data_snapshot import set_custom_snapshot

    with _switching:
        row = PriceList.objects.first()
        if (digest := row.digest if row else "") == _digest:
            return
        try:
            set_custom_snapshot(parse(zlib.decompress(row.data)) if row else None)
        except (*UNREADABLE, zlib.error):
            logger.exception("The downloaded price list cannot be read, so the release's is used.")
            set_custom_snapshot(None)
        for each in (_snapshot, first_listed, listed_model, _rates):
            each.cache_clear()
        _digest = digest


def parse(content: bytes) -> "DataSnapshot":
    """Read a download. The library's public reader would make the request itself, unbounded."""
    from genai_prices.data_snapshot import DataSnapshot
    from genai_prices.data_units import unit_data
    from genai_prices.types import _providers_from_raw
    from genai_prices.units import UnitRegistry

    raw = msgspec.json.decode(content)
    units, providers = (raw["units"], raw["providers"]) if type(raw) is dict else (unit_data, raw)
    registry = UnitRegistry(units)
    read = _providers_from_raw(providers, registry)
    return DataSnapshot(read, from_auto_update=True, _registry=registry)


def is_sound(model: "ModelInfo") -> bool:
    """Whether each of the model's standard rates is an amount of money."""
    try:
        rates = _in_steps(model.get_prices(datetime.now(UTC), {}))
        return all(price.is_finite() and price >= 0 for each in rates.values() for _, price in each)
    except UNREADABLE:
        return False


def listed(provider: str, models: tuple[str, ...], tier: str) -> Rates:
    """The rates of the first of these models that is known. Empty if there are none."""
    # Prices change with the date, and some with the time of day.
    return _rates(provider, models, tier, int(time.time()) // 60) if provider else {}


@lru_cache(maxsize=1024)
def first_listed(provider: str, models: tuple[str, ...]) -> str:
    """The first of these names that the list knows, or else the first."""
    return next((name for name in models if provider and _find(provider, name)), models[0])


@lru_cache(maxsize=1024)
def listed_model(provider: str, model: str) -> "ModelInfo | None":
    """The list's entry, which also has the context window and says whether it is deprecated."""
    found = _find(provider, model) if provider else None
    return found[1] if found else None


@lru_cache(maxsize=1024)
def _rates(provider_id: str, models: tuple[str, ...], tier: str, minute: int) -> Rates:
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
    return _in_steps(model.get_prices(now, context))


def _in_steps(given: "ModelPrice") -> Rates:
    from genai_prices.types import TieredPrices

    prices, rates = vars(given), {}
    for key, name in _NAMES.items():
        price = prices.get(key)
        if isinstance(price, TieredPrices):
            steps = [(step.start, step.price) for step in reversed(price.tiers)]
            rates[name] = (*steps, (-1, price.base))
        elif price is not None:
            rates[name] = ((-1, price),)
    return rates


def _stored_digest() -> str:
    return PriceList.objects.values_list("digest", flat=True).first() or ""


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
