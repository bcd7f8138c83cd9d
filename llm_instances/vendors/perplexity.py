"""Perplexity: its Agent API, shaped like Responses, and Sonar on Chat Completions."""

from dataclasses import replace

from capabilities.catalog.openai import web_search
from capabilities.losses import LossLog
from capabilities.messages import Json
from capabilities.parameters import STRICT
from capabilities.target import Abilities
from llm_instances.vendors.base import Endpoint, Http, Vendor, drop_stream_options
from llm_instances.vendors.retirements import Retirement, announced
from llm_instances.wires.base import Call
from llm_instances.wires.chat_shapes import given
from llm_instances.wires.fields import without

HOST = "https://api.perplexity.ai"
_ECHOED = ("reasoning", "function_call", "function_call_output")
_SENT_UNASKED = {"reasoning.encrypted_content", "web_search_call.action.sources"}
# What is sent of a message and of its text, or only labels it.
_IN_MESSAGES = {"type", "role", "content", "id", "status"}
_IN_TEXTS = {"type", "text", "refusal", "annotations", "logprobs", "parsed"}


class Perplexity(Vendor):
    def default_wire(self, model: str) -> str:
        return "openai-chat" if model.startswith("sonar-") else "openai-responses"

    def hosts(self, endpoint: Endpoint, key: str) -> bool:
        if endpoint.wire.id == "openai-chat":
            return key in ("openai-web-search", "structured-outputs", "reasoning-effort")
        return super().hosts(endpoint, key)

    def abilities(self, endpoint: Endpoint) -> Abilities:
        abilities = super().abilities(endpoint)
        return (
            abilities.changed({"tools": "none"}) if endpoint.wire.id == "openai-chat" else abilities
        )

    def retirement(self, endpoint: Endpoint) -> Retirement | None:
        if endpoint.wire.id == "openai-chat":
            return announced(self.id, endpoint.model.removeprefix("perplexity/"))
        return None if endpoint.model == "sonar" else super().retirement(endpoint)

    def address(self, endpoint: Endpoint, base: str, call: Call) -> Http:
        if call.body and call.path == "/responses":
            call = replace(call, body=_agent_body(call.body, call.losses))
        elif call.body and call.path == "/chat/completions":
            body = dict(call.body)
            drop_stream_options(body, call, self.label)
            call = replace(call, body=_sonar_body(body, call.losses))
            base = HOST if base == self.base_url else base
        return super().address(endpoint, base, call)


def _agent_body(openai_body: Json, losses: LossLog) -> Json:
    def leave_out(name: str) -> None:
        losses.dropped(name, f"Perplexity takes no {name}, so it is left out.", "Remove it.")

    body = given(**without(openai_body, "include", "text"))
    text = given(**openai_body.get("text") or {})
    included = set(openai_body.get("include") or ()) - _SENT_UNASKED
    for name in sorted(included | text.keys() - {"format"}):
        leave_out(name)
    if body.get("model") == "sonar":
        body["model"] = "perplexity/sonar"
    if isinstance(body.get("input"), list):
        body["input"] = [sent for item in body["input"] if (sent := _input_item(item, losses))]
    if "tools" in body:
        body["tools"] = [
            _search(t, losses) if t["type"] == "web_search" else t for t in body["tools"]
        ]
    if schema := dict(text.get("format") or {}):
        body["response_format"] = {"type": schema.pop("type"), "json_schema": schema}
    return body


def _input_item(item: Json, losses: LossLog) -> Json | None:
    """An item as Perplexity takes it back: no search results, and no `output_text` parts."""
    kind = item.get("type") or "message"
    if kind in _ECHOED:
        return item
    if kind != "message":
        if kind != "search_results":  # its own, which it never takes back
            losses.dropped(kind, f"Perplexity takes no {kind} as input.", "Remove the item.")
        return None
    content, unsent = item["content"], given(**item).keys() - _IN_MESSAGES
    if item["role"] == "assistant" and isinstance(content, list):
        unsent.update(*(given(**part).keys() - _IN_TEXTS for part in content))
        content = "".join(part.get("text") or part.get("refusal") or "" for part in content)
    for name in sorted(unsent):
        losses.dropped(name, f"Perplexity takes no {name} in a message.", "Remove it.")
    return {"type": "message", "role": item["role"], "content": content}


def _search(tool: Json, losses: LossLog) -> Json:
    tool = given(**tool)
    if filters := _domain_filter(tool.get("filters", {})):
        tool["filters"] = filters
    if "user_location" in tool:
        tool["user_location"] = _location(tool["user_location"], losses)
    return tool


def _sonar_body(body: Json, losses: LossLog) -> Json:
    if "web_search_options" not in body:
        # Sonar searches unless it is told not to, which would be a way round the gates.
        return body | {"disable_search": True}
    options = body["web_search_options"] = dict(body["web_search_options"])
    if "user_location" in options:
        options["user_location"] = _location(options["user_location"], losses)
    return body | _domain_filter(options.pop("filters", {}))


def _domain_filter(filters: Json) -> Json:
    blocked = [f"-{entry}" for entry in filters.get("blocked_domains") or ()]
    entries = (filters.get("allowed_domains") or []) + blocked
    return {"search_domain_filter": entries} if entries else {}


def _location(location: Json, losses: LossLog) -> Json:
    place = location.get("approximate") or location
    if place.get("timezone"):
        losses.dropped("timezone", "Perplexity takes no time zone for a search.", "Remove it.")
    return without(place, "type", "timezone")


PERPLEXITY = Perplexity(
    id="perplexity",
    label="Perplexity",
    wires=("openai-responses", "openai-chat"),
    base_url=f"{HOST}/v1",
    key_variables=("PERPLEXITY_API_KEY",),
    default_model="perplexity/sonar",
    offers=frozenset(
        {
            *("openai-web-search", "structured-outputs", "reasoning-effort"),
            *("prompt-caching", "stored-completions", "service-tier"),
        }
    ),
    newest=Abilities(
        parameters=frozenset({STRICT}),
        reasoning="effort",
        efforts=("low", "medium", "high", "xhigh"),
        # It takes `store: false`, but has no labelled store to switch on.
        unsupported=frozenset({"stored-completions"}),
        tool_versions={web_search.KEY: web_search.SONAR},
        strict_messages=True,
        temperatures=(0, 1.99),
        opens_with_user=True,
        prefill="never",
    ),
    model_rules=((r"sonar(-pro)?$", {"reasoning": "none"}),),
    price_provider="perplexity",
)
