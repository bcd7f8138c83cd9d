"""What every vendor provides. A compatible one is a `Vendor(...)` with no code at all."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from capabilities.descriptor import schema
from capabilities.messages import Json
from capabilities.target import Abilities, AllowedBetas
from llm_instances.vendors import retirements
from llm_instances.wires.base import Call, Embeddings, Wire
from llm_instances.wires.errors import ProviderError
from llm_instances.wires.framing import Framing
from llm_instances.wires.reranking import BuildRerank

# A regular expression searched for in the model's name, and the abilities that it changes.
ModelRule = tuple[str, Mapping[str, Any]]

COMMON_IMAGES = frozenset({"image/png", "image/jpeg", "image/gif", "image/webp"})
ALL_MEDIA = frozenset({"images", "transcription", "translation", "speech", "moderation", "files"})
PROPERTY_NAME = r"[A-Za-z0-9_.-]{1,64}"
# Marks an option that decides where a key is sent, or as whose.
DESTINATION = {"x-destination": True}

# People paste a whole endpoint where a base URL is wanted.
_ENDPOINT = re.compile(r"/(chat/completions|responses|messages|models(/[^/]+:\w+)?|api/chat)$")


@dataclass(frozen=True, kw_only=True)
class Endpoint:
    """What an operator saved about one endpoint."""

    model: str
    wire: Wire
    url: str = ""
    api_key: str = field(default="", repr=False)
    options: Json = field(default_factory=dict, repr=False)
    # An account's extra ones, by their names in lower case.
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)


@dataclass
class Http:
    method: str
    url: str
    headers: dict[str, str]
    body: Json | None


@dataclass(frozen=True, kw_only=True)
class Vendor:
    """A host of models: its URL, its credentials and what its models accept."""

    id: str
    label: str
    wires: tuple[str, ...]  # the first is the default
    # Whether they serve a model equally well, so that a client's own may stand in for the default.
    follows_clients: bool = False
    defines_wires: bool = False  # whether they are its own, so that their clients know its limits
    base_url: str = ""  # empty: the operator must give one
    # Where the API lives when a URL names only a host.
    base_path: str = "/v1"
    needs_key: bool = True
    # A key in one of these becomes an instance of `default_model` on first start.
    key_variables: tuple[str, ...] = ()
    default_model: str = ""
    # For `providerOptionsJson`, with the keywords of `capabilities.config`. It holds no secrets.
    options_schema: Json = field(default_factory=schema)
    # Those that describe the instance's model, and hold for no other.
    model_options: tuple[str, ...] = ()
    # Found in a model's name, it runs a tool whatever the gates say. No pattern passes such a name.
    tool_in_name: str = ""
    # The family's keys that this host lacks or, if `offers` is set, the only ones that it has.
    lacks: frozenset[str] = frozenset()
    offers: frozenset[str] | None = None
    # The endpoints that it has besides chat and embeddings, at OpenAI's paths: see `ALL_MEDIA`.
    media: frozenset[str] = frozenset()
    # The newest model's rules, which any unknown model gets; then each rule that matches.
    newest: Abilities = field(default_factory=Abilities)
    model_rules: Sequence[ModelRule] = ()
    # Its name in the price library. Empty: prices are unknown unless the operator gives them.
    price_provider: str = ""
    # Answers in process, with a content type and a body, instead of over the network.
    script: Callable[[Json], tuple[str, bytes]] | None = None

    @property
    def destination_options(self) -> list[str]:
        """The options that decide where a key is sent, or as whose."""
        properties = self.options_schema["properties"]
        return [name for name, rules in properties.items() if rules.get("x-destination")]

    def default_wire(self, model: str) -> str:
        return self.wires[0]

    def family(self, endpoint: Endpoint) -> str:
        return endpoint.wire.family

    def hosts(self, endpoint: Endpoint, key: str) -> bool:
        """Whether it offers a capability of its family's, or of any vendor's."""
        return key not in self.lacks and (self.offers is None or key in self.offers)

    def betas(self) -> AllowedBetas | None:
        """The only betas that this host accepts, or None if it accepts any."""
        return None

    def abilities(self, endpoint: Endpoint) -> Abilities:
        return apply_rules(self.newest, self.model_rules, endpoint.model)

    def retirement(self, endpoint: Endpoint) -> retirements.Retirement | None:
        return retirements.announced(self.id, endpoint.model)

    def billed_as(self, endpoint: Endpoint, answered: str) -> tuple[str, ...]:
        """The names to look a call's price up by, best first. `answered` is the reply's."""
        asked = endpoint.model
        # A host's own name for a model can say more than the reply's, such as the region.
        return (asked, answered) if answered in asked else (answered, asked)

    def billed_region(self, endpoint: Endpoint) -> str:
        """The region that the endpoint keeps calls in, where that can change their price."""
        return ""

    def price_doubt(self, endpoint: Endpoint) -> str:
        """What is assumed in taking the list price, and how an operator can settle it."""
        return ""

    def file_store(self, endpoint: Endpoint) -> object:
        """Equal for any two endpoints that can open each other's uploaded files."""
        return self.id, self.base(endpoint), endpoint.api_key, endpoint.options, endpoint.headers

    def check(self, endpoint: Endpoint) -> None:
        """Raise `ValueError`, with a sentence for the operator, if this cannot work."""
        if not (endpoint.url or self.default_url(endpoint)):
            raise ValueError(f"{self.label} needs a URL.")

    def default_url(self, endpoint: Endpoint) -> str:
        return self.base_url

    def base(self, endpoint: Endpoint) -> str:
        """The base URL, without any endpoint path that was pasted along with it."""
        url = urlsplit(endpoint.url.strip() or self.default_url(endpoint))
        path = _ENDPOINT.sub("", url.path.rstrip("/")) or self.base_path
        return f"{url.scheme}://{url.netloc}{path}"

    def address(self, endpoint: Endpoint, base: str, call: Call) -> Http:
        """Give a call its URL and headers, and whatever this host wants changed in its body."""
        headers = {"authorization": f"Bearer {endpoint.api_key}"} if endpoint.api_key else {}
        return Http(call.method, base + call.path, headers, call.body)

    async def sign(self, endpoint: Endpoint, http: Http, payload: bytes) -> None:
        """Add credentials that take I/O to get, or that cover the payload, to the headers."""

    def framing(self, endpoint: Endpoint) -> type[Framing]:
        return endpoint.wire.framing

    def embeddings(self, endpoint: Endpoint) -> Embeddings | None:
        return endpoint.wire.embeddings

    def reranking(self, endpoint: Endpoint) -> BuildRerank | None:
        return None

    def explain(self, endpoint: Endpoint, error: ProviderError) -> str:
        """A sentence to add to the provider's own, where we know the likely fix."""
        if error.status == 401:
            return "Check the instance's API key."
        return "Check the instance's URL and model name." if error.status == 404 else ""

    def learn(self, endpoint: Endpoint, error: ProviderError) -> Mapping[str, Any]:
        """Abilities that a refusal reveals. The call is then planned again with them."""
        return {}

    def list_models(self, endpoint: Endpoint) -> Call | None:
        return Call("/models", method="GET")

    def read_models(self, endpoint: Endpoint, body: Json) -> list[str]:
        return [model["id"] for model in body["data"]]


def apply_rules(abilities: Abilities, rules: Sequence[ModelRule], model: str) -> Abilities:
    for pattern, changes in rules:
        if re.search(pattern, model, re.IGNORECASE):
            abilities = abilities.changed(changes)
    return abilities


def drop_stream_options(body: Json, call: Call, vendor: str) -> None:
    """For hosts that refuse the field. They send usage unasked, and pad nothing."""
    options = body.pop("stream_options", None) or {}
    for name in sorted(options.keys() - {"include_usage", "include_obfuscation"}):
        call.losses.dropped(name, f"{vendor} takes no stream options.", "Remove it.")


def with_reasoning_content(body: Json, placeholder: str) -> Json:
    """Give assistant messages a `reasoning_content`, for hosts that refuse them without."""
    messages = [
        message | {"reasoning_content": message.get("reasoning_content") or placeholder}
        if message.get("role") == "assistant" and (body.get("tools") or message.get("tool_calls"))
        else message
        for message in body["messages"]
    ]
    return body | {"messages": messages}
