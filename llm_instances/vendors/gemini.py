"""Google's Gemini API."""

from collections.abc import Mapping
from typing import Any

from capabilities.catalog.gemini.vertex import VERTEX_ONLY
from capabilities.messages import Json
from llm_instances.vendors.base import Endpoint, Http, Vendor
from llm_instances.vendors.gemini_models import NEWEST, RULES, lessons
from llm_instances.wires.base import Call
from llm_instances.wires.errors import ProviderError


class Gemini(Vendor):
    def address(self, endpoint: Endpoint, base: str, call: Call) -> Http:
        headers = {"x-goog-api-key": endpoint.api_key} if endpoint.api_key else {}
        return Http(call.method, base + call.path, headers, call.body)

    def learn(self, endpoint: Endpoint, error: ProviderError) -> Mapping[str, Any]:
        return lessons(self.abilities(endpoint), error)

    def explain(self, endpoint: Endpoint, error: ProviderError) -> str:
        # Google answers a wrong key with 400.
        if "API key" in error.message:
            return "Check the instance's API key."
        return super().explain(endpoint, error)

    def list_models(self, endpoint: Endpoint) -> Call | None:
        return Call("/models?pageSize=1000", method="GET")

    def read_models(self, endpoint: Endpoint, body: Json) -> list[str]:
        return [
            model["name"].removeprefix("models/")
            for model in body["models"]
            if "generateContent" in model.get("supportedGenerationMethods", ["generateContent"])
        ]


GEMINI = Gemini(
    id="gemini",
    label="Google Gemini",
    wires=("gemini",),
    base_url="https://generativelanguage.googleapis.com",
    base_path="/v1beta",
    key_variables=("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    default_model="gemini-3.8-flash",
    newest=NEWEST,
    model_rules=RULES,
    lacks=VERTEX_ONLY,
    price_provider="google",
)
