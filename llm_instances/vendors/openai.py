"""OpenAI's own API."""

import re
from collections.abc import Mapping
from typing import Any

from capabilities.catalog.properties import text
from capabilities.descriptor import schema
from capabilities.target import Abilities
from llm_instances.vendors.base import ALL_MEDIA, Endpoint, Http, Vendor
from llm_instances.vendors.gpt_models import gpt_abilities, gpt_lessons
from llm_instances.wires.base import Call
from llm_instances.wires.errors import ProviderError


class OpenAi(Vendor):
    def default_wire(self, model: str) -> str:
        return "openai-chat" if "-search-" in model else "openai-responses"

    def abilities(self, endpoint: Endpoint) -> Abilities:
        return gpt_abilities(endpoint.model, endpoint.wire.id)

    def learn(self, endpoint: Endpoint, error: ProviderError) -> Mapping[str, Any]:
        return gpt_lessons(endpoint, error)

    def billed_region(self, endpoint: Endpoint) -> str:
        host = re.search(r"//(\w+)\.api\.openai\.com", endpoint.url)
        return host[1] if host else ""

    def address(self, endpoint: Endpoint, base: str, call: Call) -> Http:
        http = super().address(endpoint, base, call)
        for name in ("organization", "project"):
            if endpoint.options.get(name):
                http.headers[f"openai-{name}"] = endpoint.options[name]
        return http


OPENAI = OpenAi(
    id="openai",
    label="OpenAI",
    wires=("openai-responses", "openai-chat"),
    follows_clients=True,
    defines_wires=True,
    base_url="https://api.openai.com/v1",
    key_variables=("OPENAI_API_KEY",),
    default_model="gpt-6-luna",
    options_schema=schema(
        organization=text("Organization id", "If the key has several.", pattern=r"^[\w-]*$"),
        project=text("Project id", "If the key has several.", pattern=r"^[\w-]*$"),
    ),
    media=ALL_MEDIA,
    tool_in_name=r"-search-|deep-research",
    price_provider="openai",
)
