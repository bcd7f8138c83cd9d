"""Search the web through Perplexity or SearXNG."""

from decimal import Decimal

from agents.tools.base import Context, Executor, Output, Tool
from agents.tools.services import perplexity, searxng
from agents.tools.services.directory import ServiceRequirement
from agents.tools.services.findings import QUERY
from agents.tools.services.kinds import PERPLEXITY, SEARXNG
from agents.tools.services.metering import ServicePurchase, metered
from agents.tools.services.models import Service
from capabilities.catalog.turing_tools import WEB_SEARCH
from capabilities.events import Usage
from capabilities.messages import Json, ToolSpec
from capabilities.verdicts import Obstacle, Reason


def _unapplied(services: list[Service], config: Json) -> Obstacle | None:
    service = services[0]
    by_perplexity = service.kind == PERPLEXITY.id
    notes = perplexity.unapplied(service, config) if by_perplexity else searxng.unapplied(config)
    fix = "Empty those settings of the tool, or set its Service to one that takes them."
    return Obstacle(Reason.VENDOR_UNSUPPORTED, " ".join(notes), fix) if notes else None


NEED = ServiceRequirement(WEB_SEARCH, (PERPLEXITY, SEARXNG), _unapplied)


async def search(arguments: Json, context: Context) -> Output:
    config = context.config
    service = await NEED.service(context)
    context.require_use_left("searches")
    if service.kind == PERPLEXITY.id:
        findings = await perplexity.search(service, arguments["query"], config, context.payer)
    elif context.payer.key_id and not context.payer.agent_id:
        # It is free, but no trace shows a gateway client's searches: the ledger has to count them.
        purchase = ServicePurchase(service, service.kind, "", lambda: Decimal(0))
        async with metered(context.payer, purchase):
            purchase.usage = Usage(cost_usd=Decimal(0))
            findings = await searxng.search(service, arguments["query"], config)
            purchase.usage.web_searches = 1
    else:
        findings = await searxng.search(service, arguments["query"], config)
    return findings.output(config, context.number)


SPEC = ToolSpec(
    "search_web",
    "Search the web for current facts. It returns numbered sources: cite them as [1].",
    QUERY,
)

EXECUTOR = Executor(
    WEB_SEARCH.key, (Tool(SPEC, search, untrusted=True, read_only=True),), reviewer=NEED.reviewer
)
