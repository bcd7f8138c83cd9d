"""Anthropic's own API, or any server that speaks Messages."""

from llm_instances.vendors.base import Endpoint, Http, Vendor
from llm_instances.vendors.claude_models import NEWEST, RULES
from llm_instances.wires.anthropic.request import api_version
from llm_instances.wires.base import Call


def messages_headers(endpoint: Endpoint, call: Call, version: str) -> dict[str, str]:
    headers = {
        "anthropic-version": call.version or version,
        "x-api-key": endpoint.api_key,
        "anthropic-beta": ",".join(call.betas),
    }
    return {name: value for name, value in headers.items() if value}


class Anthropic(Vendor):
    def address(self, endpoint: Endpoint, base: str, call: Call) -> Http:
        headers = messages_headers(endpoint, call, api_version(call.body))
        return Http(call.method, base + call.path, headers, call.body)

    def list_models(self, endpoint: Endpoint) -> Call:
        return Call("/models?limit=1000", method="GET")


ANTHROPIC = Anthropic(
    id="anthropic",
    label="Anthropic",
    wires=("anthropic",),
    defines_wires=True,
    base_url="https://api.anthropic.com/v1",
    key_variables=("ANTHROPIC_API_KEY",),
    default_model="claude-sonnet-5-6",
    newest=NEWEST,
    model_rules=RULES,
    media=frozenset({"files"}),
    price_provider="anthropic",
)
