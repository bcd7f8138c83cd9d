"""Claude on Microsoft Foundry, where the model's name is a deployment's."""

import re
from urllib.parse import urlsplit

from capabilities.target import Abilities
from llm_instances.vendors import azure, claude_models
from llm_instances.vendors.anthropic import messages_headers
from llm_instances.vendors.base import Endpoint, Http, apply_rules
from llm_instances.wires.anthropic.request import api_version
from llm_instances.wires.base import Call

# The portal shows a project's URL, and the SDK's ends before the version.
_NOT_THE_BASE = re.compile(r"/(anthropic|api/projects/[^/]+)$")


class Foundry(azure.Azure):
    entra_scope = "https://ai.azure.com/.default"
    entra_role = "Azure AI User"

    def abilities(self, endpoint: Endpoint) -> Abilities:
        return apply_rules(self.newest, self.model_rules, azure.base_model(endpoint))

    def base(self, endpoint: Endpoint) -> str:
        url = urlsplit(super().base(endpoint))
        return url._replace(path=_NOT_THE_BASE.sub(self.base_path, url.path)).geturl()

    def address(self, endpoint: Endpoint, base: str, call: Call) -> Http:
        headers = messages_headers(endpoint, call, api_version(call.body))
        if azure.uses_entra(endpoint):
            headers.pop("x-api-key", None)  # it is the client secret
        return Http(call.method, base + call.path, headers, call.body)

    def list_models(self, endpoint: Endpoint) -> None:
        return None


FOUNDRY = Foundry(
    id="foundry",
    label="Claude on Microsoft Foundry",
    wires=("anthropic",),
    base_path="/anthropic/v1",
    default_model="claude-sonnet-5-5",
    options_schema=azure.OPTIONS,
    model_options=("baseModel",),
    newest=claude_models.NEWEST,
    model_rules=claude_models.RULES,
    lacks=frozenset({"anthropic-fast-mode", "anthropic-advisor", "anthropic-inference-geo"}),
    price_provider="azure",
)
