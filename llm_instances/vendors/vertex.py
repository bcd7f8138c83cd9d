"""Google Cloud's Vertex AI: Gemini and Claude."""

import asyncio
import re
import threading
from collections.abc import Mapping
from functools import cache
from typing import Any
from urllib.parse import quote, urlsplit

from capabilities.catalog.gemini.tools import GOOGLE_SEARCH, SEARCH_WITH_EXCLUSIONS
from capabilities.catalog.properties import text
from capabilities.descriptor import schema
from capabilities.messages import Json
from capabilities.target import Abilities
from llm_instances.vendors import claude_models, gemini_models
from llm_instances.vendors.base import Endpoint, Http, Vendor, apply_rules
from llm_instances.wires.anthropic.request import api_version
from llm_instances.wires.base import Call, Embeddings
from llm_instances.wires.errors import ProviderError
from llm_instances.wires.fields import only
from llm_instances.wires.gemini import vertex_embeddings

# Any other key is taken for an OAuth access token.
API_KEY_PREFIXES = ("AIza", "AQ.")

_PLACE_IN_URL = re.compile(r"/projects/(?P<project>[^/]+)/locations/(?P<region>[a-z0-9-]+)")
_REGIONAL_HOST = re.compile(r"//(?:([a-z0-9-]+)-aiplatform|aiplatform\.(\w+)\.rep)\.")
_PAST_THE_BASE = re.compile(r"/(projects|publishers)/.*")
_VERSION_NAMES = {"2023-06-01": "vertex-2023-10-16"}
_CLAUDE_HERE = claude_models.CLOUD_LIMITS | {
    "tool_versions": {"anthropic-web-search": "web_search_20250305"}
}
_GEMINI_HERE = {
    "mixes_native_and_own_tools": False,
    "max_image_bytes": 7_000_000,
    "tool_versions": {GOOGLE_SEARCH.key: SEARCH_WITH_EXCLUSIONS},
}
SCOPES = ("https://www.googleapis.com/auth/cloud-platform",)
FIX = "Set GOOGLE_APPLICATION_CREDENTIALS on the server, or give the instance a key."


class Vertex(Vendor):
    def default_wire(self, model: str) -> str:
        return "anthropic" if "claude" in model.lower() else "gemini"

    def abilities(self, endpoint: Endpoint) -> Abilities:
        models, here = (
            (claude_models, _CLAUDE_HERE) if _is_claude(endpoint) else (gemini_models, _GEMINI_HERE)
        )
        return apply_rules(models.NEWEST, models.RULES, endpoint.model).changed(here)

    def learn(self, endpoint: Endpoint, error: ProviderError) -> Mapping[str, Any]:
        return gemini_models.lessons(self.abilities(endpoint), error)

    def billed_region(self, endpoint: Endpoint) -> str:
        host = _REGIONAL_HOST.search(endpoint.url)
        region = _setting(endpoint, "region") or (host[1] or host[2] if host else "")
        return "" if region == "global" else region

    def check(self, endpoint: Endpoint) -> None:
        # In express mode an API key alone reaches Gemini.
        express = endpoint.api_key.startswith(API_KEY_PREFIXES) and not _is_claude(endpoint)
        if not (_setting(endpoint, "project") or express or endpoint.url):
            raise ValueError('Vertex AI needs a Google Cloud project: set the option "project".')

    def default_url(self, endpoint: Endpoint) -> str:
        region = _region(endpoint)
        if region == "global":
            return "https://aiplatform.googleapis.com"
        if region in ("us", "eu"):
            return f"https://aiplatform.{region}.rep.googleapis.com"
        return f"https://{region}-aiplatform.googleapis.com"

    def base(self, endpoint: Endpoint) -> str:
        url = urlsplit(endpoint.url.strip() or self.default_url(endpoint))
        path = _PAST_THE_BASE.sub("", url.path).rstrip("/")
        return (
            f"{url.scheme}://{url.netloc}{path or ('/v1' if _is_claude(endpoint) else '/v1beta1')}"
        )

    def address(self, endpoint: Endpoint, base: str, call: Call) -> Http:
        headers = {}
        if endpoint.api_key.startswith(API_KEY_PREFIXES):
            headers["x-goog-api-key"] = endpoint.api_key
        elif endpoint.api_key:
            headers["authorization"] = f"Bearer {endpoint.api_key}"
        if call.betas:
            headers["anthropic-beta"] = ",".join(dict.fromkeys(call.betas))
        if call.path.startswith("/publishers/"):
            return Http(call.method, base + call.path, headers, call.body)
        path, body = (
            _for_claude(endpoint, call) if _is_claude(endpoint) else _for_gemini(endpoint, call)
        )
        return Http(call.method, base + _place(endpoint) + path, headers, body)

    async def sign(self, endpoint: Endpoint, http: Http, payload: bytes) -> None:
        if not endpoint.api_key:
            http.headers |= await standard_credentials().headers()

    def embeddings(self, endpoint: Endpoint) -> Embeddings | None:
        return None if _is_claude(endpoint) else vertex_embeddings.for_model(endpoint.model)

    def explain(self, endpoint: Endpoint, error: ProviderError) -> str:
        if error.status == 401 and endpoint.api_key:
            return "Check the instance's key. An access token lasts only an hour."
        if error.status == 403:
            return "Check that the project has Vertex AI enabled, and the account's role in it."
        if error.status == 404:
            return f"Check that the project has this model in the region {_region(endpoint)}."
        return ""

    def list_models(self, endpoint: Endpoint) -> Call | None:
        # Only v1beta1 lists a publisher's models, and Claude is called through v1.
        if _is_claude(endpoint):
            return None
        return Call("/publishers/google/models?pageSize=300", method="GET")

    def read_models(self, endpoint: Endpoint, body: Json) -> list[str]:
        listed = [model["name"].rpartition("/")[2] for model in body["publisherModels"]]
        return [name for name in listed if name.startswith("gemini")]


def _is_claude(endpoint: Endpoint) -> bool:
    return endpoint.wire.id == "anthropic"


def _setting(endpoint: Endpoint, name: str) -> str:
    """An option, or else what a pasted endpoint says."""
    pasted = _PLACE_IN_URL.search(endpoint.url)
    return endpoint.options.get(name) or (pasted[name] if pasted else "")


def _region(endpoint: Endpoint) -> str:
    return _setting(endpoint, "region") or "global"


def _place(endpoint: Endpoint) -> str:
    project = _setting(endpoint, "project")
    return f"/projects/{project}/locations/{_region(endpoint)}" if project else ""


def _for_claude(endpoint: Endpoint, call: Call) -> tuple[str, Json]:
    version = api_version(call.body)
    body = {**(call.body or {}), "anthropic_version": _VERSION_NAMES.get(version, version)}
    if call.path.startswith("/messages/count_tokens"):
        return "/publishers/anthropic/models/count-tokens:rawPredict", body
    model = quote(body.pop("model", endpoint.model), safe="@")
    method = "streamRawPredict" if call.stream else "rawPredict"
    return f"/publishers/anthropic/models/{model}:{method}", body


def _for_gemini(endpoint: Endpoint, call: Call) -> tuple[str, Json | None]:
    if counted := (call.body or {}).get("generateContentRequest"):
        # Its counter takes the request's own fields, and only these.
        fields = only(counted, "contents", "systemInstruction", "tools", "generationConfig")
        return f"/publishers/google{call.path}", fields
    if call.path.startswith("/models/"):
        return f"/publishers/google{call.path}", call.body
    if call.body and "model" in call.body:
        # A cache names its model in full.
        model = f"{_place(endpoint)}/publishers/google/{call.body['model']}".removeprefix("/")
        return call.path, call.body | {"model": model}
    return call.path, call.body


VERTEX = Vertex(
    id="vertex",
    label="Vertex AI",
    wires=("gemini", "anthropic"),
    needs_key=False,
    default_model="gemini-3.8-flash",
    options_schema=schema(
        project=text(
            "Project", "The Google Cloud project's id.", pattern=r"^[a-z0-9][a-z0-9.:-]*$"
        ),
        region=text("Region", "Such as us-east5; global if empty.", pattern=r"^[a-z][a-z0-9-]*$")
        | {"x-destination": True},
    ),
    lacks=claude_models.CLOUD_LACKS | {"gemini-file-search", "gemini-mcp"},
    price_provider="google",
)


class StandardCredentials:
    def __init__(self) -> None:
        self._credentials: Any = None
        self._lock = threading.Lock()

    async def headers(self) -> dict[str, str]:
        if not (self._credentials and self._credentials.valid):
            await asyncio.to_thread(self._refresh)
        headers: dict[str, str] = {}
        self._credentials.apply(headers)
        return headers

    def _refresh(self) -> None:
        import google.auth
        from google.auth.exceptions import GoogleAuthError, TransportError
        from google.auth.transport.requests import Request

        with self._lock:
            try:
                self._credentials = self._credentials or google.auth.default(SCOPES)[0]
                if not self._credentials.valid:
                    self._credentials.refresh(Request())
            except TransportError as error:
                message = f"Could not reach Google's token service: {error}"
                raise ProviderError(message, 503, code="unreachable") from None
            except GoogleAuthError as error:
                message = f"Google's standard credentials gave no token: {error} {FIX}"
                raise ProviderError(message, 401, code="no_credentials") from None


@cache
def standard_credentials() -> StandardCredentials:
    return StandardCredentials()
