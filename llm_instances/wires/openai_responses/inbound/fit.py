"""A gated Responses body, made right for a provider that speaks Responses."""

from collections.abc import Mapping

from capabilities.messages import Json, Message
from capabilities.plan import Plan
from llm_instances.wires.dialect import RequestedFeatures, hosted_key
from llm_instances.wires.fields import without
from llm_instances.wires.openai_clients import EFFORT, SEARCH, fit_store
from llm_instances.wires.openai_responses.inbound.features import LOGPROBS
from llm_instances.wires.openai_responses.inbound.history import ResponsesHistory
from llm_instances.wires.openai_responses.inbound.network import fit_network

ENCRYPTED_REASONING = "reasoning.encrypted_content"
# The field of other tools that is refused when this hosted tool is gone.
_SERVED_BY = {
    "openai-tool-search": "defer_loading",
    "openai-programmatic-calling": "allowed_callers",
}


def fit_body(
    body: Json, features: RequestedFeatures, plan: Plan, saved: Mapping[str, Message]
) -> list[str]:
    history = ResponsesHistory(features, plan, saved)
    if isinstance(body.get("input"), list):
        body["input"] = history.items(body["input"])
    if (cap := plan.sampling.max_output_tokens) is not None:
        body["max_output_tokens"] = cap
    fit_store(body, plan)
    _fit_reasoning(body, plan)
    _fit_include(body, plan)
    _fit_tools(body, features, plan)
    lost = history.lost + fit_network(body, features, plan) + _fit_choice(body)
    return list(dict.fromkeys(lost))


def _fit_reasoning(body: Json, plan: Plan) -> None:
    """Remove the effort for a model that cannot reason, which refuses even "none"."""
    if EFFORT in plan.fragments and not plan.fragments[EFFORT].body:
        body["reasoning"] = without(body.get("reasoning") or {}, "effort")
        if not body["reasoning"]:
            del body["reasoning"]


def _fit_include(body: Json, plan: Plan) -> None:
    """Set `include`, asking for encrypted reasoning since none is looked up by its id."""
    entries = dict.fromkeys([*(body.pop("include", None) or ()), ENCRYPTED_REASONING])
    if plan.target.abilities.reasoning == "none":
        del entries[ENCRYPTED_REASONING]
    if "logprobs" not in plan.active:
        entries.pop(LOGPROBS, None)
    if entries:
        body["include"] = list(entries)


def _fit_tools(body: Json, features: RequestedFeatures, plan: Plan) -> None:
    tools, search = body.get("tools") or [], features.wanted.get(SEARCH)
    # A search that the operator's settings rewrote stays off the live web.
    if search and any(tool.get("external_web_access") is False for tool in search.tools):
        offline = {"external_web_access": False}
        tools = [t | offline if _kind(t) == SEARCH else t for t in tools]
    for key, field in _SERVED_BY.items():
        if key in features.wanted and key not in plan.active:
            tools = [_stripped(tool, field) for tool in tools]
    if tools:
        body["tools"] = tools


def _stripped(tool: Json, field: str) -> Json:
    if tool["type"] != "namespace":
        return without(tool, field)
    return without(tool, field) | {"tools": [without(inner, field) for inner in tool["tools"]]}


def _fit_choice(body: Json) -> list[str]:
    """Leave no mention of a hosted tool that is gone."""
    if not isinstance(choice := body.get("tool_choice"), dict):
        return []
    sent = {"function", "custom", "namespace", *map(_kind, body.get("tools") or ())}
    if choice["type"] == "allowed_tools":
        kept = [tool for tool in choice["tools"] if _kind(tool) in sent]
        body["tool_choice"] = choice | {"tools": kept} if kept else "none"
        return [] if kept else ["tool_choice"]
    if _kind(choice) in sent:
        return []
    del body["tool_choice"]
    return ["tool_choice"]


def _kind(tool: Json) -> str:
    kind: str = tool["type"]
    return kind if kind == "function" else hosted_key(kind, "openai") or kind
