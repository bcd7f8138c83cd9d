"""What a call cost. Whatever it used has a rate, or the cost is unknown and says which lacks."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from math import prod

from msgspec.structs import replace

from capabilities.events import Counts, Extras, Usage
from capabilities.messages import Json
from llm_instances.connection import Connection
from llm_instances.usage.list_prices import STANDARD_TIERS, first_listed, listed
from llm_instances.usage.meter import Cost
from llm_instances.usage.rates import MEDIA, OTHER_SEARCHES, RATES, TOOLS_WITH_FEES, UNITS
from llm_instances.vendors.tariffs import ANY_REGION, Tariff, tariff_for

# No call costs this much, and the ledger's column could not hold it.
ABSURD_USD = Decimal(10**8)
MILLION = Decimal(1_000_000)

Calls = Mapping[str, int]  # of the provider's tools, by function
NO_CALLS: Calls = {}
NO_EXTRAS = Extras()

INPUT, OUTPUT = "inputPerMillion", "outputPerMillion"
READ, WRITE = "cacheReadPerMillion", "cacheWritePerMillion"
LONGEST_WRITE = "cacheWrite12hPerMillion"
_OUTPUT_MEDIA = [f"output{medium}PerMillion" for medium in MEDIA]
# Each of these counts is part of a wider one.
_PART_OF = {
    **{f"input{medium}PerMillion": INPUT for medium in MEDIA},
    **{f"cacheRead{medium}PerMillion": READ for medium in MEDIA},
    **dict.fromkeys(_OUTPUT_MEDIA, OUTPUT),
    LONGEST_WRITE: WRITE,
}
# What a kind of token costs if it has no rate. Those that always cost more are not here.
_OR_ELSE = {
    **{name: wider for name, wider in _PART_OF.items() if wider in (INPUT, READ)},
    READ: INPUT,
    WRITE: INPUT,
    "cacheWrite1hPerMillion": WRITE,
    "reasoningPerMillion": OUTPUT,
}


def cost(
    connection: Connection, model: str, usage: Usage, calls: Calls = NO_CALLS
) -> Decimal | None:
    """In US dollars, or None if the price is unknown."""
    return quote(connection, model, usage, calls).usd


def quote(
    connection: Connection,
    model: str,
    usage: Usage,
    calls: Calls = NO_CALLS,
    extras: Extras = NO_EXTRAS,
    tools: Sequence[Json] = (),
) -> Cost:
    """Price a call. `model` is the one that the reply names, and `tools` are as they were sent.

    The operator's prices outrank a cost that the provider states, which outranks the list.
    """
    vendor, own = connection.vendor, connection.prices
    if usage.cost_usd is not None and not own:
        return _checked(usage.cost_usd)
    models = vendor.billed_as(connection.endpoint, model)
    region = extras.region or connection.billed_region
    tariff = tariff_for(vendor.id, first_listed(vendor.price_provider, models))
    bill = Bill(vendor.price_provider, tariff, own)
    own_part = usage
    for _, used in extras.other_models:
        own_part = _without(own_part, used)
    for side_call in extras.side_calls:
        own_part = _without(own_part, side_call)
        apart = Bill(vendor.price_provider, tariff, own)
        apart.add_tokens(models, replace(side_call, service_tier=usage.service_tier), {}, region)
        bill.total += apart.total
        bill.lacks += apart.lacks
    bill.add_call(models, own_part, extras.counts, region)
    if calls:
        bill.add_tools(calls, tools)
    for other, used in extras.other_models:
        # The operator's rates are for the instance's own model.
        advice = Bill(vendor.price_provider, tariff_for(vendor.id, other), {})
        advice.add_call((other,), used, {}, region)
        if advice.lacks:
            bill.add_other(f"{other}.tokens", used.input_tokens + used.output_tokens)
        else:
            bill.total += advice.total
    if bill.lacks and usage.cost_usd is not None:
        return _checked(usage.cost_usd)
    return bill.cost()


def at_list_price(provider: str, models: tuple[str, ...], usage: Usage) -> Cost:
    """Price a call that no instance made, unless it states its cost."""
    if usage.cost_usd is not None:
        return _checked(usage.cost_usd)
    bill = Bill(provider, Tariff(), {})
    bill.add_call(models, usage, {}, "")
    return bill.cost()


def dearest_extras(connection: Connection, worst: Usage) -> Extras:
    """The dearest that only a reply can show: where it ran, what it wrote and what it cached."""
    vendor, endpoint = connection.vendor, connection.endpoint
    models = vendor.billed_as(endpoint, endpoint.model)
    tariff = tariff_for(vendor.id, models[0])
    extras = Extras(region=tariff.dearest_region)
    rates = listed(vendor.price_provider, models, "")
    for name in _OUTPUT_MEDIA:
        if name in rates or name in connection.prices:
            extras.counts = {"outputImagePerMillion": 0, name: worst.output_tokens}
    if LONGEST_WRITE in tariff.cache_writes or LONGEST_WRITE in connection.prices:
        extras.counts[LONGEST_WRITE] = worst.input_tokens
    return extras


class Bill:
    """One model's rates, the sum so far, and the keys of `pricesJson` that it lacked."""

    __slots__ = ("lacks", "own", "provider", "rates", "tariff", "total")

    def __init__(self, provider: str, tariff: Tariff, own: Json) -> None:
        self.provider, self.tariff, self.own = provider, tariff, own
        self.rates: dict[str, Decimal] = {}
        self.total = Decimal(0)
        self.lacks: list[str] = []

    def cost(self) -> Cost:
        cost = _checked(self.total)
        if not self.lacks:
            return cost
        keys = ", ".join(dict.fromkeys(self.lacks))[:500]
        why = f"No price is known for {keys}. An operator can set that in the instance's prices."
        return Cost(cost.known, why)

    def add_tokens(
        self, models: tuple[str, ...], usage: Usage, counts: Counts, region: str
    ) -> None:
        factor = self._choose_rates(models, usage, region)
        rates, tokens = self.rates, Decimal(0)
        if not rates:
            self.lacks += (INPUT, OUTPUT)
        for name, count in _tokens(usage, counts).items():
            if count > 0:
                while name not in rates and name in _OR_ELSE:
                    name = _OR_ELSE[name]
                if name in rates:
                    tokens += count * rates[name]
                else:
                    self.lacks.append(name)
        self.total += (tokens if factor == 1 else tokens * factor) / MILLION

    def add_call(self, models: tuple[str, ...], usage: Usage, counts: Counts, region: str) -> None:
        self.add_tokens(models, usage, counts, region)
        rates = self.rates
        for name, count in counts.items():
            if name in UNITS:
                self._add(name, count, UNITS[name])
            elif name not in _PART_OF:
                self.add_other(name, count)

        # An image costs many times more than text, and not every reply tells them apart.
        images = "outputImagePerMillion"
        untold = images in rates and images not in counts and OUTPUT not in self.own
        if untold and usage.output_tokens:
            self.lacks.append(OUTPUT)

        searches = usage.web_searches if OTHER_SEARCHES.isdisjoint(counts) else 0
        if self.tariff.searches != "each":
            searches = int(searches > 0 or self.tariff.searches == "always")
        if "requestsPerThousand" in rates:
            self._add("requestsPerThousand", 1, 1000)
        # Where requests have a fee and searches have none, that fee covers the searches.
        if searches and ("searchesPerThousand" in rates or "requestsPerThousand" not in rates):
            self._add("searchesPerThousand", searches, 1000)

    def add_tools(self, calls: Calls, tools: Sequence[Json]) -> None:
        fees = self.own.get("toolCallsPerThousand", {})
        for function, count in calls.items():
            if (fee := fees.get(function, self.rates.get(function))) is not None:
                self.total += count * Decimal(str(fee)) / 1000
            elif self._is_free(function, tools):
                continue
            elif function in TOOLS_WITH_FEES:
                self.lacks.append(f"toolCallsPerThousand.{function}")
            else:
                self.add_other(function, count)

    def add_other(self, name: str, count: int | Decimal) -> None:
        if (price := self.own.get("otherPerUnit", {}).get(name)) is not None:
            self.total += count * Decimal(str(price))
        elif count:
            self.lacks.append(f'otherPerUnit["{name}"]')

    def _add(self, name: str, count: int | Decimal, per: int | Decimal) -> None:
        if name in self.rates:
            self.total += count * self.rates[name] / per
        else:
            self.lacks.append(name)

    def _is_free(self, function: str, tools: Sequence[Json]) -> bool:
        if function == "code_execution" and (beside := self.tariff.free_code_beside):
            return any(re.match(beside, tool.get("type") or "") for tool in tools)
        return function in self.tariff.free_tools

    def _choose_rates(self, models: tuple[str, ...], usage: Usage, region: str) -> Decimal | int:
        """Lay the operator's rates over the list's, and return the operator's factor for tokens.

        A tier or a region of unknown price leaves the standard rates, for the known part.
        """
        own, rates, tier = self.own, self.rates, usage.service_tier.lower()
        for_tier = own.get("serviceTiers", {}).get(tier) if own else None
        for_region = own.get("regions", {}).get(region) if own else None
        steps = listed(self.provider, models, tier if for_tier is None else "")
        # The operator's own token prices hold on every tier and in every region.
        needs_list = not (INPUT in own and OUTPUT in own)
        if not steps and tier not in STANDARD_TIERS:
            steps = listed(self.provider, models, "") if needs_list else steps
            self.lacks += [f"serviceTiers.{tier}"] if steps else []
        for name, prices in steps.items():
            for above, price in prices:
                if usage.input_tokens > above:
                    rates[name] = price
                    break
        if usage.cache_write_tokens and WRITE in rates and WRITE not in own:
            for name, multiple in self.tariff.cache_writes.items():
                rates.setdefault(name, multiple * rates[INPUT])
        if region and for_region is None and rates:
            regions = self.tariff.regions
            if premium := regions.get(region) or regions.get(ANY_REGION):
                rates |= {n: rate * premium for n, rate in rates.items() if "PerMillion" in n}
            elif needs_list:
                self.lacks.append(f"regions.{region}")
        if not own:
            return 1
        long = own.get("longContext")
        given = own | long if long and usage.input_tokens > long["aboveTokens"] else own
        rates |= {name: Decimal(str(price)) for name, price in given.items() if name in RATES}
        return prod(Decimal(str(each)) for each in (for_tier, for_region) if each is not None)


def _tokens(usage: Usage, counts: Counts) -> Counts:
    """Each token once, under the name of its narrowest rate."""
    tokens: Counts = {
        INPUT: usage.input_tokens - usage.cached_input_tokens - usage.cache_write_tokens,
        READ: usage.cached_input_tokens,
        WRITE: usage.cache_write_tokens - usage.long_cache_write_tokens,
        "cacheWrite1hPerMillion": usage.long_cache_write_tokens,
        OUTPUT: usage.output_tokens - usage.reasoning_tokens,
        "reasoningPerMillion": usage.reasoning_tokens,
    }
    for name, count in counts.items():
        if wider := _PART_OF.get(name):
            if wider == INPUT:  # a medium's input includes what was read from the cache
                count = max(0, count - counts.get(name.replace("input", "cacheRead"), 0))
            tokens[name] = min(count, max(0, tokens[wider]))
            tokens[wider] -= tokens[name]
    return tokens


def _without(usage: Usage, part: Usage) -> Usage:
    counts = (name for name in Usage.__struct_fields__ if name.endswith("_tokens"))
    return replace(usage, **{name: getattr(usage, name) - getattr(part, name) for name in counts})


def _checked(usd: Decimal) -> Cost:
    if usd.is_finite() and 0 <= usd < ABSURD_USD:
        return Cost(usd)
    return Cost(why_unknown="The provider's figures come to an amount that no call can cost.")
