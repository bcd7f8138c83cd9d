"""Web search on Perplexity, whose three APIs each take some of the controls."""

import re
from decimal import Decimal

from msgspec import Struct, field

from agents.tools.base import ToolError
from agents.tools.services import client
from agents.tools.services.findings import Findings, WebHit, not_applied
from agents.tools.services.metering import ServicePurchase, metered
from agents.tools.services.models import Service
from capabilities.events import Counts, Usage
from capabilities.messages import Json
from llm_instances.budgets.worst_case import ASSUMED_OUTPUT_TOKENS
from llm_instances.usage.ledger import Payer
from llm_instances.wires.fields import without
from llm_instances.wires.usage_fields import PART, PRICED, TOTAL, Fields, unknown

ANSWER_SECONDS = 300
MOST_DOMAINS = 20
_ANSWER_CONTROLS = ("model", "reasoningEffort", "structuredOutput")
_CUT_SHORT = "The answer was cut short."
_CLOSED = re.compile(r"deprecated|retired|sunset|no longer (available|supported)", re.I)


class _SearchResult(Struct):
    url: str
    title: str | None = None
    snippet: str | None = None
    date: str | None = None
    id: int | None = None

    def hit(self) -> WebHit:
        return WebHit(
            self.url, self.title or "", self.snippet or "", self.date or "", number=self.id
        )


class _Cost(Struct):
    total_cost: Decimal | None = None


class _Usage(Struct):
    input_tokens: int = 0
    prompt_tokens: int = 0
    output_tokens: int = 0
    completion_tokens: int = 0
    cost: _Cost | None = None

    def neutral(self) -> Usage:
        return Usage(
            self.input_tokens or self.prompt_tokens,
            self.output_tokens or self.completion_tokens,
            web_searches=1,
            cost_usd=self.cost.total_cost if self.cost else None,
        )


_FIELDS: Fields = {
    **dict.fromkeys(_Usage.__struct_fields__, PRICED),
    "total_tokens": TOTAL,
    "input_tokens_details": PART,
    "output_tokens_details": PART,
    "tool_calls_details": "Its searches are counted from the output.",
    "search_context_size": "The list has one fee for a request.",
}


class _Search(Struct):
    results: list[_SearchResult]


class _Response(Struct):
    class Item(Struct):
        type: str
        results: list[_SearchResult] | None = None
        content: list[Json] | None = None

    output: list[Item]
    status: str = "completed"
    error: Json | None = None
    usage: Json | None = None


class _Completion(Struct):
    class Choice(Struct):
        message: Json = field(default_factory=dict)
        finish_reason: str | None = None

    choices: list[Choice]
    search_results: list[_SearchResult] | None = None
    citations: list[str] | None = None
    usage: Json | None = None


async def search(service: Service, query: str, config: Json, payer: Payer) -> Findings:
    api = _api(service, config)
    try:
        return await _search_on(api, service, query, config, payer)
    except client.Refused as refusal:
        if api != "sonar" or not (refusal.status in (404, 410) or _CLOSED.search(str(refusal))):
            raise
    api = "responses" if config.get("mode", "web") == "web" else "search"
    findings = await _search_on(api, service, query, without(config, "model"), payer)
    findings.notes.append(
        f"Perplexity has closed its Sonar API, so its {api} API was asked, with no chosen model. "
        "Empty the model in the tool's settings, and the service's API."
    )
    return findings


async def _search_on(
    api: str, service: Service, query: str, config: Json, payer: Payer
) -> Findings:
    model = "search" if api == "search" else config.get("model", "sonar")
    model = model.removeprefix("perplexity/")
    fee = _fee(service) if api == "search" else None
    most_output = 0 if api == "search" else ASSUMED_OUTPUT_TOKENS
    purchase = ServicePurchase(service, model, query, lambda: fee, most_output)
    async with metered(payer, purchase):
        purchase.usage.cost_usd = fee  # even if the turn is cancelled meanwhile
        ask = {"responses": _responses, "search": _search, "sonar": _sonar}[api]
        findings, purchase.model, purchase.usage, purchase.unknown = await ask(
            service, query, config
        )
    if isinstance(findings, ToolError):
        raise findings
    findings.notes += _unapplied(api, config)
    return findings


def unapplied(service: Service, config: Json) -> list[str]:
    return _unapplied(_api(service, config), config)


def _unapplied(api: str, config: Json) -> list[str]:
    match api:
        case "search":
            return not_applied("Perplexity's search API", config, *_ANSWER_CONTROLS)
        case "responses" if config.get("mode", "web") != "web":
            return not_applied("Perplexity's responses API", config, "mode")
    return []


# A search that failed after it was paid for is an error beside its usage.
Paid = tuple[Findings | ToolError, str, Usage, Counts]


def _api(service: Service, config: Json) -> str:
    """The operator's choice, or else the one that takes the most of what is set."""
    if chosen := service.option("api"):
        return str(chosen)
    model = config.get("model", "")
    if model.startswith("sonar-"):
        return "sonar"
    if config.get("mode", "web") == "web":
        return "responses"
    return "sonar" if model == "sonar" else "search"


async def _responses(service: Service, query: str, config: Json) -> Paid:
    model = config.get("model", "sonar")
    model = model if "/" in model else f"perplexity/{model}"
    tool = {"type": "web_search"} | _given(
        filters=_filters(config), search_context_size=config.get("contextSize")
    )
    body = {
        "model": model,
        "input": query,
        "tools": [tool],
        "tool_choice": "required",  # or it may answer from memory
        "store": False,
    } | _given(reasoning=_given(effort=config.get("reasoningEffort")), **_format(config))
    reply = await client.ask(
        service, _Response, "POST", "/v1/responses", json=body, seconds=ANSWER_SECONDS
    )
    usage, other = _usage(service, reply.usage)
    if reply.error or reply.status == "failed":
        why = (reply.error or {}).get("message", "It gave no reason.")
        return ToolError(f"The search on “{service}” failed: {why}"), model, usage, other
    searches = [item for item in reply.output if item.type == "search_results"]
    usage.web_searches = len(searches)
    parts = [part for item in reply.output if item.type == "message" for part in item.content or ()]
    notes = [] if reply.status == "completed" else [_CUT_SHORT]
    hits = [result.hit() for item in searches for result in item.results or ()]
    return (
        Findings(hits, "".join(part.get("text") or "" for part in parts), notes),
        model,
        usage,
        other,
    )


async def _search(service: Service, query: str, config: Json) -> Paid:
    body = {"query": query, **_filters(config)} | _given(
        search_mode=config.get("mode"), search_context_size=config.get("contextSize")
    )
    reply = await client.ask(service, _Search, "POST", "/search", json=body)
    usage = Usage(web_searches=1, cost_usd=_fee(service))
    return Findings([result.hit() for result in reply.results]), "search", usage, {}


def _usage(service: Service, counts: Json | None) -> tuple[Usage, Counts]:
    """What was used, and whatever else was counted. A stated cost covers that too."""
    usage = client.convert(service, counts or {}, _Usage).neutral()
    return usage, unknown(counts or {}, _FIELDS) if usage.cost_usd is None else {}


def _fee(service: Service) -> Decimal | None:
    price = service.option("searchesPerThousand")
    return None if price is None else Decimal(str(price)) / 1000


async def _sonar(service: Service, query: str, config: Json) -> Paid:
    model = config.get("model", "sonar").removeprefix("perplexity/")
    body = {"model": model, "messages": [{"role": "user", "content": query}]} | _given(
        search_mode=config.get("mode"),
        web_search_options=_given(search_context_size=config.get("contextSize")),
        reasoning_effort=config.get("reasoningEffort"),
        **_filters(config),
        **_format(config),
    )
    reply = await client.ask(
        service, _Completion, "POST", "/chat/completions", json=body, seconds=ANSWER_SECONDS
    )
    choice = reply.choices[0] if reply.choices else _Completion.Choice()
    answer = re.sub(r"(?s)\A\s*<think>.*?</think>", "", choice.message.get("content") or "")
    hits = [result.hit() for result in reply.search_results or ()]
    hits = hits or [WebHit(url) for url in reply.citations or ()]
    notes = [_CUT_SHORT] if choice.finish_reason == "length" else []
    return Findings(hits, answer.strip(), notes), model, *_usage(service, reply.usage)


def _filters(config: Json) -> Json:
    """It takes one short list, to allow or to block. The results are filtered by both in full."""
    allowed = config.get("allowedDomains", [])
    blocked = [f"-{place}" for place in config.get("blockedDomains", ())]
    entries = allowed if 0 < len(allowed) <= MOST_DOMAINS else blocked[:MOST_DOMAINS]
    return _given(search_domain_filter=entries, search_recency_filter=config.get("recency"))


def _format(config: Json) -> Json:
    if not (schema := config.get("structuredOutput")):
        return {}
    named = {"name": "answer", "schema": schema}
    return {"response_format": {"type": "json_schema", "json_schema": named}}


def _given(**fields: object) -> Json:
    return {name: value for name, value in fields.items() if value}
