"""Kimi, on either of Moonshot's two platforms. A key works on only one of them."""

from capabilities.catalog.properties import text
from capabilities.descriptor import schema
from capabilities.parameters import JSON_MODE, PENALTIES, STRICT
from capabilities.target import Abilities
from llm_instances.vendors.base import COMMON_IMAGES, Endpoint, Http, Vendor, with_reasoning_content
from llm_instances.wires.base import Call
from llm_instances.wires.errors import ProviderError

REGIONS = {"international": "https://api.moonshot.ai", "china": "https://api.moonshot.cn"}


class Kimi(Vendor):
    def default_url(self, endpoint: Endpoint) -> str:
        return REGIONS[self._region(endpoint)]

    def address(self, endpoint: Endpoint, base: str, call: Call) -> Http:
        http = super().address(endpoint, base, call)
        if http.body and "messages" in http.body:
            http.body = with_reasoning_content(http.body, " ")
        return http

    def explain(self, endpoint: Endpoint, error: ProviderError) -> str:
        if error.status != 401:
            return super().explain(endpoint, error)
        other = next(region for region in REGIONS if region != self._region(endpoint))
        clear_url = " and clear its URL" if endpoint.url else ""
        return (
            f"A Kimi key works in only one region. If this one is for {REGIONS[other]}, set "
            f'{{"region": "{other}"}} in the instance\'s provider options{clear_url}. '
            "Enter the key again when you do."
        )

    def _region(self, endpoint: Endpoint) -> str:
        in_url = (region for region, url in REGIONS.items() if url in endpoint.url)
        return next(in_url, endpoint.options.get("region") or "international")


_BEFORE_K3 = {
    "unsupported": {"structured-outputs"},
    "context_window": 262_144,
    "parameters": PENALTIES | {JSON_MODE},
}

KIMI = Kimi(
    id="kimi",
    label="Kimi",
    wires=("openai-chat",),
    base_url=REGIONS["international"],
    key_variables=("KIMI_API_KEY", "MOONSHOT_API_KEY"),
    default_model="kimi-k3",
    price_provider="moonshotai",
    options_schema=schema(
        region=text(
            "Region",
            "Where the key was made: international (moonshot.ai, the default) or china "
            "(moonshot.cn).",
            enum=list(REGIONS),
        )
        | {"x-destination": True}
    ),
    offers=frozenset({"reasoning-effort", "structured-outputs", "prompt-caching"}),
    newest=Abilities(
        parameters=PENALTIES | {STRICT},
        reasoning="effort",
        efforts=("low", "high", "max"),
        reasons_by_default=True,
        sampling="never",
        named_tool_choice="unless_reasoning",
        max_tokens_field="max_completion_tokens",
        context_window=1_048_576,
        max_tools=128,
        temperatures=(0, 1),
        max_stop_sequences=5,
        max_stop_sequence_bytes=32,
        file_urls=False,
        image_types=COMMON_IMAGES,
    ),
    model_rules=(
        (
            r"^(kimi-k2|moonshot-v1)",
            _BEFORE_K3 | {"reasoning": "none", "required_tool_choice": "unless_reasoning"},
        ),
        (r"^kimi-k2\.[56]", {"reasoning": "toggle", "efforts": ("none", "high")}),
        (r"^(kimi-k2(-|$)|moonshot-v1(?!.*vision))", {"vision": False}),
        (
            r"^(kimi-k2(-(?!thinking)|$)|moonshot-v1)",
            {"reasons_by_default": False, "sampling": "always", "context_window": None},
        ),
    ),
)
