"""Gemini's native tools."""

from capabilities.catalog.properties import (
    START_URL,
    VECTOR_STORE_IDS,
    WEB_LIMITS,
    names,
    number,
    text,
)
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


def _file_search(context: BuildContext) -> Fragment:
    if not (ids := context.config.get("vectorStoreIds")):
        raise Obstacle(
            Reason.CONFIG_MISSING,
            "File Search has no store to search.",
            "Enter the ids of Gemini file search stores as vectorStoreIds.",
            on_instance=True,
        )
    stores = [f"fileSearchStores/{store.removeprefix('fileSearchStores/')}" for store in ids]
    tool = {"fileSearchStoreNames": stores} | context.given("topK", "metadataFilter")
    return Fragment({"tools": [{"fileSearch": tool}]})


def _images(context: BuildContext) -> Fragment:
    config: Json = {"responseModalities": ["TEXT", "IMAGE"]}
    if shape := context.given("aspectRatio", "imageSize"):
        config["imageConfig"] = shape
    return Fragment({"generationConfig": config})


def _computer(context: BuildContext) -> Fragment:
    environment = context.config.get("environment", "browser").upper()
    tool = {"environment": f"ENVIRONMENT_{environment}"}
    tool |= context.given("excludedPredefinedFunctions")
    return Fragment({"tools": [{"computerUse": tool}]})


CODE_EXECUTION = Capability(
    key="gemini-code-execution",
    label="Code Execution",
    description="Gemini writes Python and runs it in Google's sandbox.",
    kind=Kind.TOOL,
    provider=Provider.GEMINI,
    category="Code",
    function="code_execution",
    takes_files="inline",
    wires={"gemini": lambda _: Fragment({"tools": [{"codeExecution": {}}]})},
    triggers=Triggers(tool_types=("codeExecution", "code_execution")),
)

FILE_SEARCH = Capability(
    key="gemini-file-search",
    label="File Search",
    description="Gemini searches documents in your file search stores and cites them.",
    kind=Kind.TOOL,
    provider=Provider.GEMINI,
    category="Knowledge",
    function="file_search",
    config_schema=schema(
        vectorStoreIds=VECTOR_STORE_IDS,
        topK=number("Most passages", "For each search.") | {"x-narrow": "min"},
        metadataFilter=text("Metadata filter", 'Such as: author = "Ada".'),
    ),
    wires={"gemini": _file_search},
    triggers=Triggers(tool_types=("fileSearch", "file_search")),
)

IMAGE_GENERATION = Capability(
    key="gemini-image-generation",
    label="Image Generation",
    description="An image model, such as gemini-3.1-flash-image, answers with pictures.",
    kind=Kind.TOOL,
    provider=Provider.GEMINI,
    category="Media",
    function="image_generation",
    output_only=True,
    config_schema=schema(
        aspectRatio=text(
            "Aspect ratio", enum=["1:1", "2:3", "3:2", "3:4", "4:3", "9:16", "16:9", "21:9"]
        ),
        imageSize=text("Image size", "Larger images cost more.", enum=["1K", "2K", "4K"]),
    ),
    wires={"gemini": _images},
    triggers=Triggers(
        fields=("generationConfig.responseModalities", "generationConfig.imageConfig")
    ),
)

COMPUTER_USE = Capability(
    key="gemini-computer-use",
    label="Computer Use",
    description="Gemini looks at screenshots and asks Turing to click and type.",
    kind=Kind.TOOL,
    provider=Provider.GEMINI,
    category="Computer",
    function="computer_use",
    owns_turn=True,
    config_schema=schema(
        startUrl=START_URL,
        environment=text("Environment", enum=["browser", "desktop", "mobile"]),
        excludedPredefinedFunctions=names("Excluded actions", "Such as drag_and_drop.")
        | {"x-narrow": "union"},
    ),
    wires={"gemini": _computer},
    executor_fix="An operator has to set up a computer-use driver on this server.",
    triggers=Triggers(tool_types=("computerUse", "computer_use")),
)


# What `Abilities.tool_versions` holds for the search on a host that takes `excludeDomains`.
SEARCH_WITH_EXCLUSIONS = "exclude_domains"


def _search(context: BuildContext) -> Fragment:
    blocked = context.config.get("blockedDomains")
    if context.config.get("allowedDomains"):
        raise unenforceable(GOOGLE_SEARCH, "allowedDomains", context)
    if not blocked:
        return web_fragment({"googleSearch": {}}, GOOGLE_SEARCH, context)
    if context.abilities.tool_versions.get(GOOGLE_SEARCH.key) != SEARCH_WITH_EXCLUSIONS:
        raise unenforceable(GOOGLE_SEARCH, "blockedDomains", context)
    # It excludes whole sites only, which errs on the side of the limit.
    sites = list(dict.fromkeys(entry.partition("/")[0] for entry in blocked))
    return web_fragment({"googleSearch": {"excludeDomains": sites}}, GOOGLE_SEARCH, context)


def _url_context(context: BuildContext) -> Fragment:
    for limit in ("allowedDomains", "blockedDomains"):
        if context.config.get(limit):
            raise unenforceable(URL_CONTEXT, limit, context)
    return web_fragment({"urlContext": {}}, URL_CONTEXT, context)


def web_fragment(tool: Json, capability: Capability, context: BuildContext) -> Fragment:
    """The fragment of a web tool, none of which takes a cap on its uses."""
    caveat = None
    if "maxUses" in context.config:
        caveat = Obstacle(
            Reason.VENDOR_UNSUPPORTED,
            f"Gemini cannot cap how often it uses {capability.label}, so maxUses has no effect.",
            "Remove maxUses, or use a vendor that honours it.",
            on_instance=context.by_operator(capability.key, "maxUses"),
        )
    return Fragment({"tools": [tool]}, caveat=caveat)


def unenforceable(capability: Capability, limit: str, context: BuildContext) -> Obstacle:
    return Obstacle(
        Reason.VENDOR_UNSUPPORTED,
        f"{capability.label} on {context.target.vendor} cannot honour {limit}, so it is withheld.",
        f"Remove {limit}, or pick Turing's own tool for this job, which honours it.",
        on_instance=context.by_operator(capability.key, limit),
    )


GOOGLE_SEARCH = Capability(
    key="gemini-google-search",
    label="Google Search",
    description="Gemini searches Google and cites its sources. It cannot keep to allowed domains, "
    "and avoids blocked ones only on Vertex AI: a list that it cannot honour withholds it.",
    kind=Kind.TOOL,
    provider=Provider.GEMINI,
    category="Web",
    function="web_search",
    config_schema=schema(**WEB_LIMITS),
    wires={"gemini": _search},
    triggers=Triggers(tool_types=("googleSearch", "google_search")),
)

URL_CONTEXT = Capability(
    key="gemini-url-context",
    label="URL Context",
    description="Gemini reads the pages that a message links to. A domain list withholds it, "
    "and binds Turing's Web Crawler instead.",
    kind=Kind.TOOL,
    provider=Provider.GEMINI,
    category="Web",
    function="web_fetch",
    config_schema=schema(**WEB_LIMITS),
    wires={"gemini": _url_context},
    triggers=Triggers(tool_types=("urlContext", "url_context")),
)
