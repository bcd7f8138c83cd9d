"""Turing's own tool groups. `agents.tools` runs them."""

from capabilities.catalog.properties import ALWAYS_LOADED, WEB_LIMITS, names, number, text
from capabilities.descriptor import Capability, Kind, Provider, schema
from capabilities.messages import Json

CODE_INTERPRETER = Capability(
    key="turing-code-interpreter",
    label="Turing Code Interpreter",
    description="Runs Python in Turing's sandbox, with no network, and returns plots and files.",
    kind=Kind.TOOL,
    provider=Provider.TURING,
    category="Code",
    function="code_execution",
    opens_files=True,
)


_SERVICE = text("Service", "Its slug. The oldest that fits, if left empty.")
_MAX_USES = WEB_LIMITS["maxUses"] | {"description": "In one turn."}

FILLS_IN = "fillsIn"


def _fills_in(job: str) -> Json:
    about = f"Run a gateway client's hosted {job} when the provider's own cannot fire."
    return text("Fill in for gateway clients", about) | {"type": "boolean", "x-operator": True}


WEB_SEARCH = Capability(
    key="turing-web-search",
    label="Turing Web Search",
    description="Turing searches through Perplexity or SearXNG, and lists numbered sources.",
    kind=Kind.TOOL,
    provider=Provider.TURING,
    category="Web",
    function="web_search",
    config_schema=schema(
        service=_SERVICE,
        maxUses=_MAX_USES,
        allowedDomains=WEB_LIMITS["allowedDomains"],
        blockedDomains=WEB_LIMITS["blockedDomains"],
        mode=text("Mode", "SearXNG has no sec.", enum=["web", "academic", "sec"]),
        recency=text(
            "Recency", "SearXNG has no hour.", enum=["hour", "day", "week", "month", "year"]
        ),
        model=text("Model", "Perplexity only. It writes an answer from the sources."),
        contextSize=text("Context size", "Perplexity only.", enum=["low", "medium", "high"]),
        reasoningEffort=text(
            "Reasoning effort", "Perplexity only.", enum=["minimal", "low", "medium", "high"]
        ),
        structuredOutput=text("Structured output", "Perplexity only. A JSON Schema of the answer.")
        | {"type": "object", "x-json-schema": True},
        fillsIn=_fills_in("web search"),
    ),
)

IMAGE_SEARCH = Capability(
    key="turing-image-search",
    label="Image Search",
    description="Turing finds images through SearXNG, and returns them as titled links.",
    kind=Kind.TOOL,
    provider=Provider.TURING,
    category="Media",
    function="image_generation",
    config_schema=schema(
        service=_SERVICE,
        allowedDomains=WEB_LIMITS["allowedDomains"],
        blockedDomains=WEB_LIMITS["blockedDomains"],
    ),
)

DSL_SEARCH = Capability(
    key="turing-dsl-search",
    label="DSL Search",
    description="Read-only queries on the Elasticsearch or OpenSearch indexes an operator names.",
    kind=Kind.TOOL,
    provider=Provider.TURING,
    category="Knowledge",
    function="dsl_search",
    config_schema=schema(
        service=text("Service", "Its slug. Every cluster, if left empty."),
        indexes=names("Indexes", "Some of those that the operator names. Empty allows all of them.")
        | {"x-narrow": "subset"},
    ),
)

TRANSCRIBE_AUDIO = Capability(
    key="turing-transcribe-audio",
    label="Transcribe Audio",
    description="Turns an attached recording into text.",
    kind=Kind.TOOL,
    provider=Provider.TURING,
    category="Media",
    function="speech_to_text",
    config_schema=schema(service=_SERVICE),
)

SPEAK = Capability(
    key="turing-speak",
    label="Speak",
    description="Turns text into an audio file.",
    kind=Kind.TOOL,
    provider=Provider.TURING,
    category="Media",
    function="text_to_speech",
    config_schema=schema(service=_SERVICE, voice=text("Voice", "The service's, if left empty.")),
)


TOOL_SEARCH = Capability(
    key="turing-tool-search",
    label="Turing Tool Search",
    description="The model is sent only the MCP and HTTP tools that it searches for.",
    kind=Kind.TOOL,
    provider=Provider.TURING,
    category="Integrations",
    function="tool_search",
    config_schema=schema(
        alwaysLoaded=ALWAYS_LOADED,
        maxResults=number("Most results", "Of one search; 5 if empty.", maximum=20)
        | {"x-narrow": "min"},
    ),
)

DATE_TIME = Capability(
    key="turing-date-time",
    label="Date and Time",
    description="Tells the current date and time in any time zone.",
    kind=Kind.TOOL,
    provider=Provider.TURING,
    category="Utility",
    function="date_time",
)

WEB_CRAWLER = Capability(
    key="turing-web-crawler",
    label="Web Crawler",
    description="Turing fetches a public page and returns its readable text and links.",
    kind=Kind.TOOL,
    provider=Provider.TURING,
    category="Web",
    function="web_fetch",
    config_schema=schema(
        maxUses=_MAX_USES,
        allowedDomains=WEB_LIMITS["allowedDomains"],
        blockedDomains=WEB_LIMITS["blockedDomains"],
        fillsIn=_fills_in("web fetch"),
    ),
)
