"""Tools with which Claude finds other tools, asks a stronger model, waits, and browses."""

from capabilities.catalog.properties import ALWAYS_LOADED, START_URL, number, text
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


def _tool_search(context: BuildContext) -> Fragment:
    name = f"tool_search_tool_{context.config.get('method', 'bm25')}"
    return Fragment({"tools": [{"type": f"{name}_20251119", "name": name}]}, names=(name,))


TOOL_SEARCH = Capability(
    key="anthropic-tool-search",
    label="Tool Search",
    description="Claude reads only the MCP and HTTP tools that it searches for.",
    kind=Kind.TOOL,
    provider=Provider.ANTHROPIC,
    category="Integrations",
    function="tool_search",
    config_schema=schema(
        method=text("Method", "By keywords (bm25) if empty.", enum=["bm25", "regex"]),
        alwaysLoaded=ALWAYS_LOADED,
    ),
    wires={"anthropic": _tool_search},
    triggers=Triggers(tool_types=("tool_search_tool",), betas=("tool-search",)),
)


def _advisor(context: BuildContext) -> Fragment:
    config, target = context.config, context.target
    gate = target.gates.get(ADVISOR.key)
    # An agent's author may choose it. A gateway key is granted instances, not a vendor's models.
    if context.ask.verbatim and not (gate and gate.config.get("model")):
        raise Obstacle(
            Reason.INSTANCE_GATE_OFF,
            f"The instance “{target.title}” names no advisor for gateway clients.",
            "An operator can enter one in the instance's Advisor settings.",
            on_instance=True,
        )
    if "model" not in config:
        raise Obstacle(
            Reason.CONFIG_MISSING,
            "Advisor has no model to ask.",
            "Enter a model in the Advisor settings.",
        )
    tool: Json = {"type": "advisor_20260301", "name": "advisor", "model": config["model"]}
    limits = {"max_uses": config.get("maxUses"), "max_tokens": config.get("maxTokens")}
    tool |= {name: value for name, value in limits.items() if value}
    if ttl := config.get("cacheTtl"):
        tool["caching"] = {"type": "ephemeral", "ttl": ttl}
    return Fragment({"tools": [tool]}, betas=("advisor-tool-2026-03-01",), names=("advisor",))


ADVISOR = Capability(
    key="anthropic-advisor",
    label="Advisor",
    description="Claude asks a stronger model for advice, at that model's price.",
    kind=Kind.TOOL,
    provider=Provider.ANTHROPIC,
    category="Utility",
    function="advisor",
    config_schema=schema(
        model=text(
            "Model",
            "Such as claude-opus-4-8. The instance's choice wins, and gateway clients need one.",
        ),
        maxUses=number("Most uses", "In one model call.") | {"x-narrow": "min"},
        maxTokens=number("Most tokens", "Of one piece of advice.") | {"x-narrow": "min"},
        cacheTtl=text("Cache lifetime", "Of its prompt. Not cached if empty.", enum=["5m", "1h"]),
    ),
    wires={"anthropic": _advisor},
    triggers=Triggers(tool_types=("advisor_",), betas=("advisor-tool",)),
)

USUAL_WAIT_SECONDS = 60


def _wait(context: BuildContext) -> Fragment:
    most = context.config.get("maxWaitSeconds", USUAL_WAIT_SECONDS)
    tool = {"type": "wait_20261101", "name": "wait", "max_wait_seconds": most}
    return Fragment({"tools": [tool]}, names=("wait",))


WAIT = Capability(
    key="anthropic-wait",
    label="Wait",
    description="Claude pauses, such as before it asks a tool again whether a job is done.",
    kind=Kind.TOOL,
    provider=Provider.ANTHROPIC,
    category="Utility",
    function="wait",
    config_schema=schema(
        maxWaitSeconds=number("Longest wait", f"In seconds; {USUAL_WAIT_SECONDS} if empty.")
        | {"x-narrow": "min"}
    ),
    wires={"anthropic": _wait},
    executor_fix="Use it in a chat, where Turing does the waiting.",
    triggers=Triggers(tool_types=("wait_",)),
)

BROWSER = Capability(
    key="anthropic-browser",
    label="Browser",
    description="Claude reads pages, fills in forms and works tabs, in Turing's browser.",
    kind=Kind.TOOL,
    provider=Provider.ANTHROPIC,
    category="Computer",
    function="browser",
    config_schema=schema(startUrl=START_URL),
    wires={
        "anthropic": lambda _: Fragment(
            {"tools": [{"type": "browser_toolset_20260801"}]}, names=("browser",)
        )
    },
    executor_fix="Install the Playwright driver on the server.",
    triggers=Triggers(tool_types=("browser_toolset",)),
)
