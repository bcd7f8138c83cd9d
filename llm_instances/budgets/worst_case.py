"""The most that a call may come to, as far as can be told before it is made."""

from decimal import Decimal

from msgspec.structs import replace

from capabilities.catalog import bedrock
from capabilities.catalog.gemini.vertex import SEARCH_RATES
from capabilities.events import Usage
from capabilities.plan import Plan, Request, per_plan
from capabilities.registry import registry
from llm_instances.connection import Connection
from llm_instances.usage.estimates import prompt_tokens
from llm_instances.usage.list_prices import listed_model
from llm_instances.usage.meter import Cost
from llm_instances.usage.prices import LONGEST_WRITE, Calls, dearest_extras, quote
from llm_instances.usage.rates import STORAGE

# For a call that sets no cap of its own, on a model whose cap is not known.
ASSUMED_OUTPUT_TOKENS = 16_384
ASSUMED_CONTEXT_TOKENS = 200_000
# For a tool with no cap, and for what each search or fetch adds to the prompt.
ASSUMED_USES = 5
MOST_PRICED_USES = 100  # whatever cap a client names
TOKENS_PER_USE = 5_000
HOUR = 3600
ADVISOR = "anthropic-advisor"


def context_window(connection: Connection) -> int:
    """By the model's rules, or else by the price list."""
    if window := connection.target.abilities.context_window:
        return window
    listed = listed_model(connection.vendor.price_provider, connection.endpoint.model)
    return (listed and listed.context_window) or ASSUMED_CONTEXT_TOKENS


def worst_usage(request: Request, cap: int | None = None, attached: int = 0) -> Usage:
    """`cap` is the output cap as it is sent, and `attached` the tokens of the prompt's files."""
    plan = request.plan
    output = cap or plan.sampling.max_output_tokens
    if output is None:
        output = plan.target.abilities.max_output_tokens or ASSUMED_OUTPUT_TOKENS
    searches = _uses(plan, "web_search")
    prompt = prompt_tokens(request) + attached
    prompt += TOKENS_PER_USE * (searches + _uses(plan, "web_fetch"))
    worst = Usage(prompt, output, web_searches=searches, service_tier=_dearer_tier(plan))
    if (caching := plan.active.get("prompt-caching")) is not None:
        worst.cache_write_tokens = prompt
        # A body that passes through has markers of its own, which may be of either lifetime.
        if caching.get("ttl", "1h" if request.unread_bytes else "5m") == "1h":
            worst.long_cache_write_tokens = prompt
    return worst


def worst_advice(worst: Usage, plan: Plan) -> list[Usage]:
    """Each piece of advice that Claude may ask for. It reads the whole conversation, uncached."""
    if (advisor := plan.active.get(ADVISOR)) is None:
        return []
    advice = Usage(worst.input_tokens, advisor.get("maxTokens", ASSUMED_OUTPUT_TOKENS))
    return [advice] * min(_uses(plan, "advisor"), MOST_PRICED_USES)


def worst_price(connection: Connection, worst: Usage, plan: Plan, audio_tokens: int = 0) -> Cost:
    model, calls = connection.endpoint.model, _most_calls(plan)
    extras = dearest_extras(connection, worst)
    if worst.web_searches:
        rates = (rate for key, rate in SEARCH_RATES.items() if key in plan.active)
        extras.counts |= dict.fromkeys(rates, worst.web_searches)
    if audio_tokens:
        extras.counts["inputAudioPerMillion"] = audio_tokens
    if (cache := plan.active.get("gemini-context-cache")) is not None:
        extras.counts[STORAGE] = Decimal(worst.input_tokens * cache.get("ttlSeconds", HOUR)) / HOUR
        # The call that makes the cache pays for writing it, and then for reading it.
        extras.side_calls.append(Usage(worst.input_tokens))
        worst = replace(
            worst, input_tokens=2 * worst.input_tokens, cached_input_tokens=worst.input_tokens
        )
    if advice := worst_advice(worst, plan):
        extras.other_models += [(plan.active[ADVISOR].get("model", ""), each) for each in advice]
        worst = sum(advice, worst)
    tools = plan.fragment.body.get("tools", ())
    asked = quote(connection, model, worst, calls, extras, tools)
    others = []
    if worst.cache_write_tokens:  # some price a cache write below fresh input
        others.append(replace(worst, cache_write_tokens=0, long_cache_write_tokens=0))
    if LONGEST_WRITE in extras.counts:  # such a model writes to its cache unasked
        others.append(
            replace(worst, cache_write_tokens=worst.input_tokens, long_cache_write_tokens=0)
        )
    if not others:
        return asked
    known = [quote(connection, model, each, calls, extras, tools).known for each in others]
    return asked._replace(known=max([asked.known, *known]))


@per_plan
def _most_calls(plan: Plan) -> Calls:
    tools = filter(None, map(registry().get, plan.active))
    return {tool.function: _uses(plan, tool.function) for tool in tools if tool.is_native_tool}


def _uses(plan: Plan, function: str) -> int:
    total = 0
    for key, config in plan.active.items():
        if (tool := registry().get(key)) and tool.is_native_tool and tool.function == function:
            cap = config.get("maxUses", ASSUMED_USES)
            # A host that cannot be held to the cap says so in a caveat.
            total += max(cap, ASSUMED_USES) if plan.fragments[key].caveat else cap
    return total


@per_plan
def _dearer_tier(plan: Plan) -> str:
    if "anthropic-fast-mode" in plan.active:
        return "fast"
    chosen = plan.active.get("service-tier") or plan.active.get("gemini-service-tier", {})
    tier: str = chosen.get("value") or bedrock.asked_tier(plan.active)
    # OpenAI bills "fast" under the name "priority".
    return {"flex": "", "fast": "priority"}.get(tier, tier)
