"""A paid call as a span, in OpenTelemetry's GenAI conventions."""

from collections.abc import Iterable, Sequence
from functools import partial
from urllib.parse import urlsplit

import msgspec

from capabilities.events import Usage
from capabilities.messages import File, Json, Message, Part, Reasoning, Text, ToolCall, ToolResult
from capabilities.verdicts import Verdict
from llm_instances.usage.meter import Purchase
from llm_instances.usage.purchases import ChatPurchase, InstancePurchase
from turing.core import tracing
from turing.core.masking import scrub
from turing.core.tracing import Attributes

MAX_PART_CHARACTERS = 16_000
MAX_CONTENT_BYTES = 128_000

# Where the conventions have another name than the vendor's id.
PROVIDERS = {
    "azure-openai": "azure.ai.openai",
    "bedrock": "aws.bedrock",
    "bedrock-mantle": "aws.bedrock",
    "gemini": "gcp.gemini",
    "mistral": "mistral_ai",
    "vertex": "gcp.vertex_ai",
}


def trace_call(purchase: Purchase, row: Json) -> None:
    """`row` is the call's usage row."""
    # A provider's error may quote the prompt.
    error = row["error"] if tracing.captures_content else ""
    name = f"{purchase.operation} {purchase.asked_model}"
    tracing.record_call(name, purchase.seconds, partial(_of_call, purchase, row), error)


def _of_call(purchase: Purchase, row: Json) -> Attributes:
    attributes = of_usage(purchase.usage) | {
        "gen_ai.operation.name": purchase.operation,
        "gen_ai.provider.name": PROVIDERS.get(purchase.vendor, purchase.vendor),
        "gen_ai.request.model": purchase.asked_model,
        "gen_ai.conversation.id": row["conversation_id"],
        "gen_ai.agent.id": row["agent_id"],
        "turing.source": row["source"],
        "turing.llm_instance.id": row["llm_instance_id"],
        "turing.key.id": row["key_id"],
        "turing.job.id": row["job_id"],
        "turing.fallbacks": [f"{f['llmInstanceId']}={f['cause']}" for f in row["fallbacks"] or ()],
        "turing.native_calls": [f"{name}={n}" for name, n in row["native_calls"].items()],
    }
    if purchase.status == "ok":
        attributes["gen_ai.response.model"] = row["model"]
    else:
        attributes["error.type"] = purchase.cause or purchase.status
    if isinstance(purchase, InstancePurchase):
        attributes["server.address"] = urlsplit(purchase.connection.endpoint.url).hostname
    if isinstance(purchase, ChatPurchase):
        attributes |= _of_chat(purchase)
    return attributes


def of_usage(usage: Usage) -> Attributes:
    return {
        "gen_ai.usage.input_tokens": usage.input_tokens,
        "gen_ai.usage.output_tokens": usage.output_tokens,
        "gen_ai.usage.cache_read.input_tokens": usage.cached_input_tokens or None,
        "gen_ai.usage.cache_creation.input_tokens": usage.cache_write_tokens or None,
        "gen_ai.usage.reasoning.output_tokens": usage.reasoning_tokens or None,
        "turing.usage.estimated": usage.estimated or None,
        "turing.cost_usd": None if usage.cost_usd is None else float(usage.cost_usd),
    }


def of_verdicts(verdicts: Iterable[Verdict]) -> Attributes:
    """Keys and reasons, by status. A verdict's sentences stay out: some name a user's files."""
    found: Attributes = {}
    for status, key, reason in dict.fromkeys((v.status, v.key, v.reason) for v in verdicts):
        entries = found.setdefault(f"turing.verdicts.{status}", [])
        entries.append(f"{key}={reason}" if reason else key)
    return found


def of_prompt(system: str, messages: Sequence[Message], secrets: Sequence[str]) -> Attributes:
    """The system prompt, and the newest messages that fit."""
    kept, room = list[bytes](), MAX_CONTENT_BYTES
    for message in reversed(messages):
        encoded = msgspec.json.encode(_message(message, secrets))
        if (room := room - len(encoded)) < 0:
            break
        kept.append(encoded)
    return {
        "gen_ai.system_instructions": system and _json([_part(Text(system), secrets)]),
        "gen_ai.input.messages": kept and f"[{b','.join(reversed(kept)).decode()}]",
        "turing.input.omitted_messages": len(messages) - len(kept) or None,
    }


def _of_chat(purchase: ChatPurchase) -> Attributes:
    request, reply, secrets = purchase.request, purchase.reply, purchase.connection.secrets
    sampling, finish = request.plan.sampling, str(purchase.finish_reason)
    attributes = of_verdicts([*request.plan.verdicts, *reply.notices]) | {
        "gen_ai.request.stream": request.stream or None,
        "gen_ai.request.max_tokens": sampling.max_output_tokens,
        "gen_ai.request.temperature": sampling.temperature,
        "gen_ai.request.top_p": sampling.top_p,
        "gen_ai.response.id": reply.id,
        "gen_ai.response.finish_reasons": finish and [finish],
    }
    if tracing.captures_content:
        # Both are still masked here, if the agent redacts.
        if request.messages:
            attributes |= of_prompt(request.system, request.messages, secrets)
        if reply.message.parts:
            output = _message(reply.message, secrets) | {"finish_reason": finish or "error"}
            attributes["gen_ai.output.messages"] = _json([output])
    return attributes


def _message(message: Message, secrets: Sequence[str]) -> Json:
    return {"role": message.role, "parts": [_part(part, secrets) for part in message.parts]}


def _part(part: Part, secrets: Sequence[str]) -> Json:
    def shown(text: str) -> str:
        text = scrub(text, secrets)
        return text if len(text) <= MAX_PART_CHARACTERS else f"{text[:MAX_PART_CHARACTERS]}…"

    match part:
        case Text():
            return {"type": "text", "content": shown(part.text)}
        case Reasoning():
            return {"type": "reasoning", "content": shown(part.text)}
        case File():
            return {"type": "attachment", "mime_type": part.media_type}
        case ToolCall():
            whole = _json(part.arguments)
            arguments = part.arguments if (text := shown(whole)) == whole else text
            return {"type": "tool_call", "id": part.id, "name": part.name, "arguments": arguments}
        case ToolResult():
            return {"type": "tool_call_response", "id": part.call_id, "response": shown(part.text)}
    return {"type": "approval", "id": part.call_id, "approved": part.approved}


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
