"""Azure OpenAI's v1 API, on which the model's name is a deployment's."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from capabilities.catalog.properties import text
from capabilities.descriptor import schema
from capabilities.target import Abilities
from llm_instances.vendors import entra
from llm_instances.vendors.base import ALL_MEDIA, DESTINATION, Endpoint, Http, Vendor
from llm_instances.vendors.gpt_models import gpt_abilities, gpt_lessons
from llm_instances.wires.base import Call
from llm_instances.wires.errors import ProviderError

# The portal shows the dated API's URLs: "…/openai/deployments/NAME/chat/completions".
_DATED_PATH = re.compile(r"/openai(/deployments/[^/]+)?$")
# v1 lists the models that could be deployed. Only this version lists deployments to an API key.
_DEPLOYMENTS = "/deployments?api-version=2023-03-15-preview"
_ID = r"^[A-Za-z0-9.-]+$"
_HTTPS = r"^https://[A-Za-z0-9.:-]+/?$"


class AzureOpenAi(Vendor):
    def abilities(self, endpoint: Endpoint) -> Abilities:
        return gpt_abilities(endpoint.options.get("baseModel") or endpoint.model, endpoint.wire.id)

    def learn(self, endpoint: Endpoint, error: ProviderError) -> Mapping[str, Any]:
        return gpt_lessons(endpoint, error)

    def billed_as(self, endpoint: Endpoint, answered: str) -> tuple[str, ...]:
        base = endpoint.options.get("baseModel") or endpoint.model
        # A reply may only repeat the deployment's name, which says nothing of its model.
        return (base,) if answered == endpoint.model else (answered, base)

    def file_store(self, endpoint: Endpoint) -> object:
        return self.id, self.base(endpoint)  # the resource, whichever of its keys opens it

    def base(self, endpoint: Endpoint) -> str:
        url = urlsplit(super().base(endpoint))
        return url._replace(path=_DATED_PATH.sub(self.base_path, url.path)).geturl()

    def address(self, endpoint: Endpoint, base: str, call: Call) -> Http:
        if call.path.startswith(("/images/", "/audio/")):  # v1 has these only as a preview
            call = replace(call, path=f"{call.path}?api-version=preview")
        if call.path == _DEPLOYMENTS:
            base = base.removesuffix("/v1")
        headers = {} if _uses_entra(endpoint) else {"api-key": endpoint.api_key}
        return Http(call.method, base + call.path, headers, call.body)

    async def sign(self, endpoint: Endpoint, http: Http, payload: bytes) -> None:
        if _uses_entra(endpoint):
            http.headers["authorization"] = f"Bearer {await entra.token_for(endpoint)}"

    def check(self, endpoint: Endpoint) -> None:
        super().check(endpoint)
        given = endpoint.options.keys()
        if not _uses_entra(endpoint) and given & {"tenantId", "clientId", "authorityUrl", "scope"}:
            raise ValueError('Its Entra options apply only if the option "login" is "entra".')
        if _uses_entra(endpoint) and endpoint.api_key and not given >= {"tenantId", "clientId"}:
            raise ValueError('An Entra client secret needs the options "tenantId" and "clientId".')

    def explain(self, endpoint: Endpoint, error: ProviderError) -> str:
        if error.status in (401, 403) and _uses_entra(endpoint):
            return "Check the Entra login, and that it has the role Cognitive Services OpenAI User."
        if error.status == 404:
            return "Check the instance's URL, and that its model name is a deployment's name."
        return super().explain(endpoint, error)

    def list_models(self, endpoint: Endpoint) -> Call:
        return Call(_DEPLOYMENTS, method="GET")


def _uses_entra(endpoint: Endpoint) -> bool:
    return endpoint.options.get("login") == "entra"


AZURE_OPENAI = AzureOpenAi(
    id="azure-openai",
    label="Azure OpenAI",
    wires=("openai-responses", "openai-chat"),
    follows_clients=True,
    base_path="/openai/v1",
    default_model="gpt-6-luna",
    options_schema=schema(
        baseModel=text("Base model", "The deployment's model, if its name does not say."),
        login=text(
            "Login",
            "With entra, the key is a client secret. With no key, the server's identity is used.",
            enum=["key", "entra"],
        )
        | DESTINATION,
        tenantId=text("Tenant id", "For Entra, with a secret.", pattern=_ID) | DESTINATION,
        clientId=text("Client id", "The application's, or a managed identity's.", pattern=_ID)
        | DESTINATION,
        authorityUrl=text("Authority", "Entra's, in a national cloud.", pattern=_HTTPS)
        | DESTINATION,
        scope=text("Scope", "The token's, in a national cloud.", pattern=r"^[!-~]+$") | DESTINATION,
    ),
    model_options=("baseModel",),
    lacks=frozenset({"moderation"}),
    media=ALL_MEDIA - {"moderation"},
    price_provider="azure",
)
