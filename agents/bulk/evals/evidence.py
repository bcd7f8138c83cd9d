"""Which capabilities really fired, by the marks that they left on a reply."""

from collections.abc import Callable, Iterable

from agents.chat.compiled import BoundAgent, CompiledAgent
from agents.chat.contract import CallView, ChatReply
from capabilities.descriptor import Kind
from capabilities.messages import ToolCall
from capabilities.registry import registry
from capabilities.verdicts import Status


def _reasoned(reply: ChatReply) -> object:
    return reply.reasoning or reply.usage.reasoning_tokens


def _detail(name: str) -> Callable[[ChatReply], object]:
    return lambda reply: name in reply.details


# The other request options leave none.
_MARKS: dict[str, Callable[[ChatReply], object]] = {
    "anthropic-extended-thinking": _reasoned,
    "citations": lambda reply: reply.citations,
    "compaction": _detail("compacted"),
    "context-editing": _detail("contextEdits"),
    "gemini-context-cache": _detail("contextCache"),
    "logprobs": lambda reply: reply.logprobs,
    "moderation": _detail("moderation"),
    "predicted-outputs": _detail("prediction"),
    "prompt-caching": lambda r: r.usage.cached_input_tokens or r.usage.cache_write_tokens,
    "reasoning-effort": _reasoned,
    "reasoning-summary": lambda reply: reply.reasoning,
    "structured-outputs": _detail("output"),
    "token-counting": _detail("tokenCount"),
}


def leaves_a_mark(key: str) -> bool:
    return key in _MARKS or registry()[key].kind is Kind.TOOL


def fired(compiled: CompiledAgent, reply: ChatReply) -> list[str]:
    """List the capabilities that fired. A tool counts only if it ran without an error."""
    bound = compiled.bind(compiled.connection(reply.llm_instance_id))
    keys = {_owner(bound, call) for call in reply.tool_calls if not call.is_error} - {""}
    return sorted(keys | marked(bound.plan.active, reply))


def marked(keys: Iterable[str], reply: ChatReply) -> set[str]:
    """Those of the active capabilities that fired without a call."""
    lost = {verdict.key for verdict in reply.degraded if verdict.status is Status.DROPPED}
    active = [registry()[key] for key in set(keys) - lost if key in registry()]
    found = {c.key for c in active if c.key in _MARKS and _MARKS[c.key](reply)}
    return found | {c.key for c in active if c.output_only and reply.files}


def _owner(bound: BoundAgent, call: CallView) -> str:
    if call.by_provider:
        native = (registry()[key] for key in bound.plan.active if key in registry())
        return next((c.key for c in native if c.is_native_tool and c.function == call.function), "")
    entry = bound.toolbox.find(ToolCall(call.id, call.name, function=call.function))
    return entry.key if entry and call.result is not None else ""
