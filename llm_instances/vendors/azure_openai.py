"""Azure OpenAI's v1 API, on which the model's name is a deployment's."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from capabilities.target import Abilities
from llm_instances.vendors import azure
from llm_instances.vendors.base import ALL_MEDIA, Endpoint, Http
from llm_instances.vendors.gpt_models import gpt_abilities, gpt_lessons
from llm_instances.wires.base import Call
from llm_instances.wires.errors import ProviderError

# The portal shows the dated API's URLs: "…/openai/deployments/NAME/chat/completions".
_DATED_PATH = re.compile(r"/openai(/deployments/[^/]+)?$")
# v1 lists the models that could be deployed. Only this version lists deployments to an API key.
_DEPLOYMENTS = "/deployments?api-version=2023-03-15-preview"


class AzureOpenAi(azure.Azure):
    entra_scope = "https://cognitiveservices.azure.com/.default"
    entra_role = "Cognitive Services OpenAI User"

    def abilities(self, endpoint: Endpoint) -> Abilities:
        return gpt_abilities(azure.base_model(endpoint), endpoint.wire.id)

    def learn(self, endpoint: Endpoint, error: ProviderError) -> Mapping[str, Any]:
        return gpt_lessons(endpoint, error)

    def base(self, endpoint: Endpoint) -> str:
        url = urlsplit(super().base(endpoint))
        return url._replace(path=_DATED_PATH.sub(self.base_path, url.path)).geturl()

    def address(self, endpoint: Endpoint, base: str, call: Call) -> Http:
        if call.path.startswith(("/images/", "/audio/")):  # v1 has these only as a preview
            call = replace(call, path=f"{call.path}?api-version=preview")
        if call.path == _DEPLOYMENTS:
            base = base.removesuffix("/v1")
        headers = {} if azure.uses_entra(endpoint) else {"api-key": endpoint.api_key}
        return Http(call.method, base + call.path, headers, call.body)

    def list_models(self, endpoint: Endpoint) -> Call:
        return Call(_DEPLOYMENTS, method="GET")


AZURE_OPENAI = AzureOpenAi(
    id="azure-openai",
    label="Azure OpenAI",
    wires=("openai-responses", "openai-chat"),
    follows_clients=True,
    base_path="/openai/v1",
    default_model="gpt-6-luna",
    options_schema=azure.OPTIONS,
    model_options=("baseModel",),
    lacks=frozenset({"moderation"}),
    media=ALL_MEDIA - {"moderation"},
    price_provider="azure",
)
