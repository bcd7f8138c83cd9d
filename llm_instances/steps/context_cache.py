"""Gemini's context cache: the system prompt and tools are stored once, then named in each call.

Workers share nothing but the provider, where a cache's display name is a hash of its content.
"""

import asyncio
import hashlib
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from decimal import Decimal
from urllib.parse import quote
from weakref import WeakValueDictionary

import msgspec

from capabilities.events import Usage
from capabilities.messages import Json
from capabilities.verdicts import Reason, Status, Verdict
from llm_instances import transport
from llm_instances.calls import ModelCall
from llm_instances.connection import Connection
from llm_instances.steps import Proceed, Step
from llm_instances.usage.rates import STORAGE
from llm_instances.wires.base import Call
from llm_instances.wires.errors import ProviderError
from llm_instances.wires.fields import only, without
from turing.core.masking import scrub

KEY = "gemini-context-cache"
# A request that names a cache may hold none of these.
PREFIX = ("systemInstruction", "tools", "toolConfig")
DEFAULT_TTL = 3600
SECONDS_AFTER_FAILURE = 60
MAX_REMEMBERED = 1024
MAX_PAGES = 10


@dataclass(frozen=True)
class CacheState:
    """A cache or, if it has no name, why there is none."""

    until: float
    name: str = ""
    message: str = ""
    fix: str = ""
    reason: Reason = Reason.CONFLICT


_known: dict[tuple[str, ...], CacheState] = {}
_locks: WeakValueDictionary[object, asyncio.Lock] = WeakValueDictionary()


async def use_cache(call: ModelCall, proceed: Proceed) -> None:
    plain = call.outgoing
    body = plain.body or {}
    prefix, rest = only(body, *PREFIX), without(body, *PREFIX)
    cache = _ContextCache(call.connection, prefix, call.request.plan.active[KEY])

    async def attach(gone: str = "") -> str:
        status, known = await cache.obtain(gone)
        if known.name:
            call.reply.details["contextCache"] = {"status": status, "name": known.name}
        else:
            call.reply.details.pop("contextCache", None)
            lost = Verdict(KEY, Status.DROPPED, known.reason, known.message, known.fix)
            call.reply.notices.append(lost)
        cached = replace(plain, body=rest | {"cachedContent": known.name})
        call.outgoing = cached if known.name else plain
        return known.name

    name = await attach()
    try:
        await proceed()
    except ProviderError as error:
        refused = error.status in (400, 403, 404) and "cache" in error.message.lower()
        if not (name and refused) or call.has_output:
            raise
        await attach(gone=name)
        await proceed()
    finally:
        # The call that makes a cache pays for writing it, even if it then fails.
        call.reply.usage.input_tokens += cache.written
        call.reply.usage.cache_write_tokens += cache.written
        if cache.written:
            writing = Usage(cache.written, cache_write_tokens=cache.written)
            call.reply.extras.side_calls.append(writing)
        if cache.seconds_bought:
            tokens = cache.size or call.reply.usage.cached_input_tokens or 1
            call.reply.extras.counts[STORAGE] = Decimal(tokens * cache.seconds_bought) / 3600
        call.billable |= bool(cache.written or cache.seconds_bought)


class _ContextCache:
    def __init__(self, connection: Connection, prefix: Json, config: Json) -> None:
        endpoint = connection.endpoint
        self.connection = connection
        self.prefix = prefix
        self.written = self.size = 0  # tokens
        self.seconds_bought = 0
        self.ttl: int = config.get("ttlSeconds", DEFAULT_TTL)
        self.content = {"model": f"models/{endpoint.model.removeprefix('models/')}", **prefix}
        digest = hashlib.sha256(msgspec.json.encode(self.content, order="sorted"))
        self.label = f"turing-{digest.hexdigest()}"
        settings = repr((endpoint.options, endpoint.headers))
        self.key = (connection.base_url, endpoint.api_key, settings, self.label)

    async def obtain(self, gone: str) -> tuple[str, CacheState]:
        if not self.prefix:
            message = "There is no system prompt and no tool to cache."
            return "uncached", CacheState(0, "", message, "Switch Context Caching off.")
        # Calls that arrive together would each make, and pay for, a cache of their own.
        async with _locks.setdefault((asyncio.get_running_loop(), self.key), asyncio.Lock()):
            status, known = await self._settle(_known.get(self.key), gone)
            _known.pop(self.key, None)
            _known[self.key] = known
            if len(_known) > MAX_REMEMBERED:
                del _known[next(iter(_known))]
        return status, known

    async def _settle(self, known: CacheState | None, gone: str) -> tuple[str, CacheState]:
        if known is None or known.until <= time.time() or (gone and known.name == gone):
            known = await self._find(gone)
        if known and not known.name:
            return "uncached", known
        if known and known.until - time.time() > self.ttl / 2:
            return "reused", known
        lifetime = {"ttl": f"{self.ttl}s"}
        if known:
            try:
                path = f"/cachedContents/{quote(known.name.rpartition('/')[2])}"
                renewed = await self._write(Call(path, lifetime, "PATCH"), known.name)
                self.seconds_bought += max(0, round(renewed.until - known.until))
                return "renewed", renewed
            except ProviderError as error:
                if error.retryable:
                    return "reused", known
        try:
            body = self.content | lifetime | {"displayName": self.label}
            return "created", await self._write(Call("/cachedContents", body))
        except ProviderError as error:
            return "uncached", self._refusal(error)

    async def _find(self, gone: str) -> CacheState | None:
        """Look for a cache that another worker made. A failure only costs a second cache."""
        path = first = "/cachedContents?pageSize=1000"
        with suppress(ProviderError):
            for _ in range(MAX_PAGES):
                page = await transport.fetch(self.connection, Call(path, method="GET"))
                for cache in page.get("cachedContents", ()):
                    if cache.get("displayName") == self.label and cache["name"] != gone:
                        return self._read(cache, cache["name"])
                if not (token := page.get("nextPageToken")):
                    break
                path = f"{first}&pageToken={quote(token, safe='')}"
        return None

    async def _write(self, call: Call, name: str = "") -> CacheState:
        cache = await transport.fetch(self.connection, call)
        self.size = cache.get("usageMetadata", {}).get("totalTokenCount", 0)
        if call.method == "POST":
            self.written += self.size
            self.seconds_bought += self.ttl
        if not (name := cache.get("name", name)):
            raise ProviderError("The reply names no cache.")
        return self._read(cache, name)

    def _read(self, cache: Json, name: str) -> CacheState:
        try:
            return CacheState(datetime.fromisoformat(cache["expireTime"]).timestamp(), name)
        except (KeyError, ValueError):
            return CacheState(time.time() + self.ttl, name)

    def _refusal(self, error: ProviderError) -> CacheState:
        said = scrub(error.message, self.connection.secrets)
        if error.status == 400 and ("too small" in said or "minimum" in said):
            message = f"The system prompt and tools are too small to cache. Google says: {said}"
            fix = "Switch Context Caching off, or move more shared text into the system prompt."
            return CacheState(time.time() + DEFAULT_TTL, "", message, fix)
        message = f"Google did not create the cache: {said}"
        fix = "Check that this key and model may use context caching."
        return CacheState(
            time.time() + SECONDS_AFTER_FAILURE, "", message, fix, Reason.PROVIDER_FAILED
        )


CONTEXT_CACHE = Step(KEY, 50, use_cache)
