"""The searches that only Vertex AI offers: three of the web, and one of a project's own stores."""

from capabilities.catalog.gemini.tools import unenforceable, web_fragment
from capabilities.catalog.properties import WEB_LIMITS, allowed_domains, names, number, text
from capabilities.descriptor import (
    BuildContext,
    Capability,
    Fragment,
    Kind,
    Provider,
    Triggers,
    schema,
)
from capabilities.messages import Json
from capabilities.verdicts import Obstacle, Reason

_MOST_RESULTS = number("Most results", "For each search.") | {"x-narrow": "min"}


def _set(**values: object) -> Json:
    return {name: value for name, value in values.items() if value}


def _sites(capability: Capability, context: BuildContext) -> tuple[list[str], list[str]]:
    """The allowed and the blocked sites. A blocked path blocks its site, to be safe."""
    allowed = allowed_domains(context.config)
    if any("/" in entry for entry in allowed):
        raise unenforceable(capability, "allowedDomains", context)
    blocked = (entry.partition("/")[0] for entry in context.config.get("blockedDomains", ()))
    return allowed, list(dict.fromkeys(blocked))


def _enterprise(context: BuildContext) -> Fragment:
    allowed, blocked = _sites(ENTERPRISE_SEARCH, context)
    if allowed:
        raise unenforceable(ENTERPRISE_SEARCH, "allowedDomains", context)
    tool = {"enterpriseWebSearch": _set(excludeDomains=blocked)}
    return web_fragment(tool, ENTERPRISE_SEARCH, context)


def _exa(context: BuildContext) -> Fragment:
    config = context.config
    if "apiKey" not in config:
        raise Obstacle(
            Reason.CONFIG_MISSING,
            "Exa Search has no API key.",
            f"An operator can set it in the Capabilities section of “{context.target.title}”.",
            on_instance=True,
        )
    allowed, blocked = _sites(EXA_SEARCH, context)
    own = _set(includeDomains=allowed, excludeDomains=blocked, numResults=config.get("maxResults"))
    tool = {"exaAiSearch": _set(apiKey=config["apiKey"], customConfigs=own)}
    return web_fragment(tool, EXA_SEARCH, context)


def _parallel(context: BuildContext) -> Fragment:
    config = context.config
    allowed, blocked = _sites(PARALLEL_SEARCH, context)
    policy = _set(include_domains=allowed, exclude_domains=blocked)
    tool = _set(
        apiKey=config.get("apiKey"),
        customConfigs=_set(source_policy=policy, max_results=config.get("maxResults")),
        enableZeroDataRetention=config.get("zeroDataRetention"),
    )
    return web_fragment({"parallelAiSearch": tool}, PARALLEL_SEARCH, context)


ENTERPRISE_SEARCH = Capability(
    key="gemini-enterprise-search",
    label="Enterprise Web Search",
    description="On Vertex AI, Gemini searches Google's index for regulated industries. It avoids "
    "blocked domains; a list of allowed ones withholds it.",
    kind=Kind.TOOL,
    provider=Provider.GEMINI,
    category="Web",
    function="web_search",
    config_schema=schema(**WEB_LIMITS),
    wires={"gemini": _enterprise},
    triggers=Triggers(tool_types=("enterpriseWebSearch", "enterprise_web_search")),
)

EXA_SEARCH = Capability(
    key="gemini-exa-search",
    label="Exa Search",
    description="On Vertex AI, Gemini searches through Exa, which sees the queries and bills them.",
    kind=Kind.TOOL,
    provider=Provider.GEMINI,
    category="Web",
    function="web_search",
    config_schema=schema(
        apiKey=text("Exa's API key", writeOnly=True), maxResults=_MOST_RESULTS, **WEB_LIMITS
    ),
    wires={"gemini": _exa},
    triggers=Triggers(tool_types=("exaAiSearch", "exa_ai_search")),
)

PARALLEL_SEARCH = Capability(
    key="gemini-parallel-search",
    label="Parallel Search",
    description="On Vertex AI, Gemini searches through Parallel, which sees the queries.",
    kind=Kind.TOOL,
    provider=Provider.GEMINI,
    category="Web",
    function="web_search",
    config_schema=schema(
        apiKey=text("Parallel's API key", "Empty uses a Marketplace subscription.", writeOnly=True),
        zeroDataRetention=text("Zero data retention", "It needs that Marketplace subscription.")
        | {"type": "boolean"},
        maxResults=_MOST_RESULTS,
        **WEB_LIMITS,
    ),
    wires={"gemini": _parallel},
    triggers=Triggers(tool_types=("parallelAiSearch", "parallel_ai_search")),
)

# Google's list price is not theirs, so each has a rate of its own in `pricesJson`.
SEARCH_RATES = {
    ENTERPRISE_SEARCH.key: "enterpriseSearchesPerThousand",
    EXA_SEARCH.key: "exaSearchesPerThousand",
    PARALLEL_SEARCH.key: "parallelSearchesPerThousand",
}
MOST_SEARCH_RESULTS = 10  # of Vertex AI Search
_STORE_NAME = r"^projects/[^/]+/locations/\S+/(dataStores|engines|ragCorpora)/[^/\s]+$"


def _retrieval(context: BuildContext) -> Fragment:
    if not (stores := context.config.get("vectorStoreIds")):
        raise Obstacle(
            Reason.CONFIG_MISSING,
            "Retrieval has no store to search.",
            "Enter a data store, an engine or a RAG corpus in the Retrieval settings.",
            on_instance=True,
        )
    return Fragment({"tools": [{"retrieval": _source(store, context)} for store in stores]})


def _source(store: str, context: BuildContext) -> Json:
    most, only = context.config.get("maxResults", 0), context.config.get("filter")
    if "/ragCorpora/" in store:
        config = _set(topK=most, filter=_set(metadataFilter=only))
        resources = [{"ragCorpus": store}]
        return {"vertexRagStore": _set(ragResources=resources, ragRetrievalConfig=config)}
    limits = _set(maxResults=min(most, MOST_SEARCH_RESULTS), filter=only)
    return {"vertexAiSearch": {"engine" if "/engines/" in store else "datastore": store, **limits}}


RETRIEVAL = Capability(
    key="gemini-retrieval",
    label="Retrieval",
    description="Gemini searches Vertex AI Search or a RAG corpus, and cites the documents.",
    kind=Kind.TOOL,
    provider=Provider.GEMINI,
    category="Knowledge",
    function="file_search",
    config_schema=schema(
        vectorStoreIds=names("Stores", "Full names of data stores, engines or RAG corpora.")
        | {"items": {"type": "string", "pattern": _STORE_NAME}, "x-narrow": "subset"},
        maxResults=_MOST_RESULTS,
        filter=text("Filter", "In the store's own syntax."),
    ),
    wires={"gemini": _retrieval},
    triggers=Triggers(tool_types=("retrieval",)),
)

VERTEX_ONLY = frozenset({*SEARCH_RATES, RETRIEVAL.key})
