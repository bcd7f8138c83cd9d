"""What each probe asks, and what counts as evidence."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from capabilities.descriptor import Capability, Provider
from capabilities.events import Reply
from capabilities.messages import File, Json, ToolCall, ToolSpec
from llm_instances.probes import samples
from llm_instances.wires.anthropic.thinking import is_thinking

# Says what in the reply shows that it fired; empty if nothing does.
Evidence = Callable[[Reply], str]


@dataclass(frozen=True, kw_only=True)
class Recipe:
    prompt: str = "Say OK."  # "{site}" becomes a site that the row's settings allow
    system: str = ""
    files: tuple[File, ...] = ()
    tools: tuple[ToolSpec, ...] = ()
    value: Any = True  # of a request option
    config: Json = field(default_factory=dict)
    # Options to add if it cannot fire alone.
    helped_by: Mapping[str, Any] = field(default_factory=dict)
    output_tokens: int = 64
    capped: bool = True
    calls: int = 1  # at most: it stops at the first evidence

    evidence: Evidence | None = None
    # What the reply lacked or, with no `evidence`, why no reply can show it.
    otherwise: str = ""

    # For the estimate: what the vendor adds to the prompt, and what token prices leave out.
    added_tokens: int = 0
    searches: int = 0
    extra: str = ""


def _called(function: str) -> Evidence:
    def evidence(reply: Reply) -> str:
        parts = reply.message.parts
        names = [p.name for p in parts if isinstance(p, ToolCall) and p.function == function]
        return f"The model called {names[0]}." if names else ""

    return evidence


def _searched(reply: Reply) -> str:
    # A model with search built in shows no call, only what it found.
    cited = any(citation.url for citation in reply.citations)
    return _called("web_search")(reply) or ("The answer cites web pages." if cited else "")


def _drew(reply: Reply) -> str:
    images = [p for p in reply.message.parts if isinstance(p, File) and p.is_image]
    return f"The reply holds an image ({images[0].media_type})." if images else ""


def _showed_reasoning(reply: Reply) -> str:
    shown = len(reply.message.reasoning)
    return f"The reply holds {shown:,} characters of reasoning." if shown else ""


def _reasoned(reply: Reply) -> str:
    if tokens := reply.usage.reasoning_tokens:
        return f"The provider counted {tokens:,} reasoning tokens."
    blocks = reply.message.echo.items if reply.message.echo else ()
    sealed = any(is_thinking(block) for block in blocks if isinstance(block, dict))
    return _showed_reasoning(reply) or ("The reply holds encrypted reasoning." if sealed else "")


def _cached(reply: Reply) -> str:
    read, written = reply.usage.cached_input_tokens, reply.usage.cache_write_tokens
    told = f"{read:,} tokens were read from the cache, and {written:,} written to it."
    return told if read or written else ""


def _used_own_cache(reply: Reply) -> str:
    return (
        _cached(reply)
        if "contextCache" in reply.details and reply.usage.cached_input_tokens
        else ""
    )


def _predicted(reply: Reply) -> str:
    counts = reply.details.get("prediction", {})
    told = "{acceptedTokens} predicted tokens were accepted, and {rejectedTokens} rejected."
    return told.format_map(counts) if any(counts.values()) else ""


def _prioritised(reply: Reply) -> str:
    tier = reply.usage.service_tier
    return f"The reply reports the tier “{tier}”." if tier in ("priority", "fast") else ""


def _shown_by(test: Callable[[Reply], object], sentence: str) -> Evidence:
    return lambda reply: sentence if test(reply) else ""


def _tool(function: str, prompt: str, **fields: Any) -> Recipe:
    usual = Recipe(
        prompt=prompt,
        output_tokens=512,
        added_tokens=2000,
        evidence=_called(function),
        otherwise="The model was offered the tool and asked to use it, but made no call.",
    )
    return replace(usual, **fields)


_THINK = Recipe(
    prompt="Think it through: how many primes below 100 have digits that add up to a prime?",
    output_tokens=2048,
    evidence=_reasoned,
    otherwise="The reply holds no reasoning, and counts no reasoning tokens.",
)
_CACHE = Recipe(
    system=samples.LONG_PREFIX,
    calls=2,
    added_tokens=2000,  # numbers take more tokens than their length suggests
    evidence=_cached,
    otherwise="The provider counted no cached tokens for a long prompt sent twice.",
)
_DRAW = _tool(
    "image_generation",
    "Generate an image of a plain blue square.",
    output_tokens=4096,
    evidence=_drew,
    otherwise="The reply holds no image.",
    extra="the price of one image",
)
_POEM = "The rain falls on the roof, the wind sings in the trees, and the river runs to the sea."
_COLOUR = {
    "type": "object",
    "properties": {"colour": {"type": "string", "enum": ["red", "green", "blue"]}},
    "required": ["colour"],
}
_PRIORITY = Recipe(
    value="priority",
    evidence=_prioritised,
    otherwise="The probe asked for the tier “priority”, and the reply does not report it.",
    extra="the priority tier's surcharge",
)
_LONG_ONLY = Recipe(otherwise="It acts only on a far longer conversation than a probe's.")

# By key or, for all vendors' tools alike, by function. Text says why there is no probe.
RECIPES: dict[str, Recipe | str] = {
    "web_search": _tool(
        "web_search",
        "Search the web once for today's news, and give one headline.",
        evidence=_searched,
        added_tokens=15_000,
        searches=1,
    ),
    "web_fetch": _tool("web_fetch", "Fetch https://{site} and give its title.", added_tokens=5000),
    "code_execution": _tool(
        "code_execution",
        "Run code to compute 7919 ** 5, and give the result.",
        added_tokens=5000,
        extra="any fee for the sandbox",
    ),
    "file_search": _tool(
        "file_search",
        "Search the files once for “summary”, and name one file.",
        added_tokens=15_000,
        extra="any fee for the search",
    ),
    "image_generation": _DRAW,
    "openai-image-generation": replace(_DRAW, config={"quality": "low"}),
    # These only ask: Turing runs none of the calls.
    "bash": _tool("bash", "Run `echo ok` with your bash tool."),
    "text_editor": _tool("text_editor", "View /notes.txt with your text editor tool."),
    "memory": _tool("memory", "View your memory directory."),
    "computer_use": _tool("computer_use", "Take a screenshot.", added_tokens=5000),
    "browser": _tool("browser", "List the browser's tabs.", added_tokens=8000),
    "wait": _tool("wait", "Use your wait tool to wait for one second."),
    "tool_search": _tool(
        "tool_search",
        "Search your tools for one that gives the tide, and name it.",
        tools=(ToolSpec("get_tide", "Gives the tide.", {"type": "object"}, deferred=True),),
    ),
    "advisor": _tool(
        "advisor",
        "Ask your advisor once for a good name for a cat.",
        config={"maxUses": 1, "maxTokens": 1024},
        extra="the advisor's tokens",
    ),
    "skills": Recipe(
        prompt="Say OK. Run no code.",
        added_tokens=5000,
        evidence=_shown_by(
            lambda r: r.message.echo and r.message.echo.extra.get("container", {}).get("skills"),
            "The reply lists the skills that its container loaded.",
        ),
        otherwise="The reply lists no skills.",
        extra="any fee for the sandbox",
    ),
    "openai-shell": _tool("bash", "Run `echo ok` with your shell tool."),
    "apply_patch": _tool("apply_patch", "Create ok.txt, holding “ok”, with your apply_patch tool."),
    "hosted_shell": _tool(
        "hosted_shell", "Run `uname` with your shell tool.", extra="any fee for the sandbox"
    ),
    "openai-programmatic-calling": _tool(
        "programmatic_calling", "Write a program that computes 7919 ** 3, and run it."
    ),
    "openai-clock": _tool("date_time", "Read your clock, and give the time."),
    "video_reading": _tool(
        "video_reading", "Read the video's metadata, and give its length.", extra="any fee for it"
    ),
    "maps": _tool(
        "maps", "Find one café near the Louvre on Google Maps.", extra="the fee for Maps"
    ),
    "gemini-mcp": Recipe(
        prompt="Say OK. Call no tool.",
        added_tokens=2000,
        otherwise="Only a call would show it, and Google would run that call unapproved.",
    ),
    # A remote tool may change something, so the call is left waiting for approval.
    "openai-mcp": _tool(
        "remote_mcp",
        "Call any one tool of the MCP server that only reads.",
        config={"requireApproval": "always"},
    ),
    "anthropic-mcp": Recipe(
        prompt="Say OK. Call no tool.",
        added_tokens=2000,
        otherwise="Only a call would show it, and Anthropic would run that call unapproved.",
    ),
    "realtime_voice": "It needs a voice call from a browser. Start one in the Playground.",
    "reasoning-effort": replace(_THINK, value="high"),
    "anthropic-extended-thinking": _THINK,
    "reasoning-summary": replace(
        _THINK,
        value="auto",
        helped_by={"reasoning-effort": "high"},
        evidence=_showed_reasoning,
        otherwise="The reply holds no summary of its reasoning.",
    ),
    "prompt-caching": _CACHE,
    "gemini-context-cache": replace(
        _CACHE,
        config={"ttlSeconds": 60},
        calls=1,
        evidence=_used_own_cache,
        otherwise="The provider counted no tokens from the cache.",
        extra="a minute of cache storage",
    ),
    # The prompt does not ask for JSON, so only the schema can have caused it.
    "structured-outputs": Recipe(
        prompt="Name a colour.",
        config={"schema": _COLOUR},
        output_tokens=512,
        evidence=_shown_by(
            lambda r: "output" in r.details, "The answer is JSON that fits the schema."
        ),
        otherwise="The reply holds no whole JSON answer.",
    ),
    "logprobs": Recipe(
        helped_by={"reasoning-effort": "none"},
        evidence=_shown_by(lambda r: r.logprobs, "The reply holds its tokens' log probabilities."),
        otherwise="The reply holds no log probabilities.",
    ),
    "predicted-outputs": Recipe(
        prompt=f"Repeat exactly: {_POEM}",
        config={"content": _POEM},
        capped=False,  # OpenAI refuses a prediction beside an output limit
        evidence=_predicted,
        otherwise="The provider counted no predicted tokens.",
    ),
    "anthropic-fast-mode": Recipe(
        evidence=_prioritised, otherwise="The reply does not report the speed “fast”."
    ),
    "anthropic-inference-geo": Recipe(
        value="us",
        evidence=_shown_by(lambda r: r.extras.region == "us", "The reply says it ran in the US."),
        otherwise="The probe asked for the region “us”, and the reply does not report it.",
        extra="the region's surcharge",
    ),
    "anthropic-task-budget": Recipe(
        config={"totalTokens": 20_000}, otherwise="Nothing in a reply shows that Claude kept to it."
    ),
    "service-tier": _PRIORITY,
    "gemini-service-tier": _PRIORITY,
    "bedrock-service-tier": Recipe(
        value="priority",
        otherwise="Bedrock accepted it, and may still have run the call in its usual tier.",
        extra=_PRIORITY.extra,
    ),
    "bedrock-latency": Recipe(
        otherwise="Bedrock accepted it, and may still have run the call at the usual speed.",
        extra="the surcharge for speed",
    ),
    "bedrock-guardrail": Recipe(
        otherwise="Only a prompt that it blocks would show it, and Turing sends none."
    ),
    "reasoning-mode": Recipe(
        value="pro",
        evidence=_shown_by(
            lambda r: r.details.get("reasoningMode") == "pro", "The reply reports the mode “pro”."
        ),
        otherwise="The probe asked for the mode “pro”, and the reply does not report it.",
        extra="the further tokens of that mode",
    ),
    "reasoning-context": Recipe(
        value="all_turns", otherwise="It acts only from a conversation's second turn on."
    ),
    "openai-cache-retention": Recipe(
        value="24h", otherwise="Only a call hours later could show it."
    ),
    "openai-compaction": _LONG_ONLY,
    "gemini-safety-settings": Recipe(
        config={"harassment": "BLOCK_LOW_AND_ABOVE"},
        otherwise="Only a harmful prompt would show it, and Turing sends none.",
    ),
    "citations": Recipe(
        prompt="What is the password? Cite the document.",
        files=(samples.NOTE,),
        output_tokens=256,
        added_tokens=1000,
        evidence=_shown_by(lambda r: r.citations, "The answer cites the attached document."),
        otherwise="The answer cites nothing.",
    ),
    "native-pdf": Recipe(
        prompt="What is the password in this document?",
        files=(samples.PDF,),
        added_tokens=1000,
        evidence=_shown_by(
            lambda r: samples.WORD in r.message.text.lower(),
            "The model gave a word that only the PDF itself holds.",
        ),
        otherwise="The model did not give the word that the PDF holds.",
    ),
    "token-counting": Recipe(
        evidence=_shown_by(lambda r: "tokenCount" in r.details, "The provider counted the prompt."),
        otherwise="The provider gave no count.",
    ),
    "moderation": Recipe(
        evidence=_shown_by(lambda r: "moderation" in r.details, "The provider rated the message."),
        otherwise="The provider gave no rating.",
    ),
    "context-editing": _LONG_ONLY,
    "compaction": _LONG_ONLY,
    **dict.fromkeys(
        ("safety-identifier", "anthropic-user-id"),
        Recipe(otherwise="Nothing in a reply shows that the provider uses it."),
    ),
    "stored-completions": Recipe(otherwise="Nothing in a reply proves that the provider kept it."),
    "openai-background": Recipe(otherwise="Only a broken connection would show the difference."),
}


def recipe_for(capability: Capability) -> Recipe | str:
    if capability.provider is Provider.TURING:
        return "Turing runs it, not the provider. Try it in the Playground."
    found = RECIPES.get(capability.key) or RECIPES.get(capability.function)
    return found or "Turing knows no request that would make it fire."
