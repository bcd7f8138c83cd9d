"""Ollama, on this machine or another."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

import msgspec

from capabilities.catalog.properties import number, text
from capabilities.descriptor import schema
from capabilities.messages import Json
from capabilities.parameters import PENALTIES, SEED, TOP_K
from capabilities.target import Abilities
from llm_instances.vendors.base import Endpoint, Http, Vendor
from llm_instances.wires.base import Call
from llm_instances.wires.errors import ProviderError
from llm_instances.wires.fields import without

SMALLEST_CONTEXT = 8192
ANSWER_TOKENS = 4096
IMAGE_TOKENS = 2048

# Models that surely have vision. The server is asked about any other before it is sent an image.
VISION_MODELS = r"vl\b|vision|llava|gemma4|qwen3\.[5-9]|llama4"
NO_VISION = "does not support images"

# What a refusal says, and what that reveals.
_ABILITIES_BY_ERROR: Mapping[str, Mapping[str, Any]] = {
    "does not support tools": {"tools": "inline"},
    "does not support thinking": {"reasoning": "none", "reasons_by_default": False},
    "missing data required for image input": {"vision": False},
    NO_VISION: {"vision": False},
}


class Ollama(Vendor):
    def base(self, endpoint: Endpoint) -> str:
        root = super().base(endpoint).removesuffix("/v1").removesuffix("/api")
        return root if _native(endpoint) else f"{root}/v1"

    def abilities(self, endpoint: Endpoint) -> Abilities:
        abilities = super().abilities(endpoint)
        if urlsplit(self.base(endpoint)).hostname == "ollama.com":
            abilities = abilities.changed({"unsupported": {"structured-outputs"}})
        if _native(endpoint):
            return abilities.changed({"context_window": endpoint.options.get("numCtx")})
        abilities = abilities.changed({"parameters": abilities.parameters - {TOP_K}})
        if abilities.reasoning == "toggle":  # /v1 has only `reasoning_effort` to say it with
            return abilities.changed({"reasoning": "effort"})
        return abilities

    def address(self, endpoint: Endpoint, base: str, call: Call) -> Http:
        http = super().address(endpoint, base, call)
        if call.path == "/api/chat" and (body := http.body):
            context = endpoint.options.get("numCtx") or context_for(body)
            http.body = body | {"options": {"num_ctx": context} | body.get("options", {})}
            if keep_alive := endpoint.options.get("keepAlive"):
                http.body["keep_alive"] = keep_alive
        elif http.body and http.body.get("tool_choice") == "none":  # which /v1 ignores
            http.body = without(http.body, "tools", "tool_choice")
        return http

    def learn(self, endpoint: Endpoint, error: ProviderError) -> Mapping[str, Any]:
        return next(
            (known for said, known in _ABILITIES_BY_ERROR.items() if said in error.message), {}
        )

    def explain(self, endpoint: Endpoint, error: ProviderError) -> str:
        if error.code == "unreachable":
            return "Start Ollama with `ollama serve`, or correct the instance's URL."
        if error.status == 404 and endpoint.model in error.message:
            return f"Fetch it with `ollama pull {endpoint.model}`."
        if "context length" in error.message:
            return (
                "Shorten the conversation, or raise numCtx in the instance's provider options "
                "if the model can hold more."
            )
        return super().explain(endpoint, error)

    def list_models(self, endpoint: Endpoint) -> Call | None:
        return (
            Call("/api/tags", method="GET") if _native(endpoint) else super().list_models(endpoint)
        )

    def read_models(self, endpoint: Endpoint, body: Json) -> list[str]:
        if _native(endpoint):
            return [model["name"] for model in body["models"]]
        return [model["id"] for model in body["data"] or ()]


def context_for(body: Json) -> int:
    """Estimate the context length to ask for. It doubles, as each change reloads the model."""
    messages = body["messages"]
    images = sum(len(message.get("images", ())) for message in messages)
    written = msgspec.json.encode([body.get("tools"), *(m | {"images": 0} for m in messages)])
    # On the high side: three bytes to a token, and a token for each digit.
    others = len(written.translate(None, b"0123456789"))
    prompt = others // 3 + len(written) - others + images * IMAGE_TOKENS
    answer = body.get("options", {}).get("num_predict") or ANSWER_TOKENS
    needed: int = prompt + answer
    return max(SMALLEST_CONTEXT, 1 << (needed - 1).bit_length())


def _native(endpoint: Endpoint) -> bool:
    return endpoint.wire.id == "ollama"


OLLAMA = Ollama(
    id="ollama",
    label="Ollama",
    wires=("ollama", "openai-chat"),
    base_url="http://127.0.0.1:11434",
    base_path="",
    needs_key=False,
    default_model="qwen3.5",
    options_schema=schema(
        numCtx=number(
            "Context length",
            f"In tokens. Left empty, it starts at {SMALLEST_CONTEXT} and doubles to fit the "
            "prompt. For the ollama wire only.",
            minimum=256,
        ),
        keepAlive=text(
            "Keep loaded for",
            "Such as 30m or 24h. For the ollama wire only.",
            pattern=r"^-?\d+[smh]$",
        ),
    ),
    offers=frozenset({"reasoning-effort", "structured-outputs", "logprobs"}),
    newest=Abilities(
        parameters=PENALTIES | {SEED, TOP_K},
        reasoning="toggle",
        efforts=("none", "high"),
        required_tool_choice="never",
        named_tool_choice="never",
        # The schema's grammar leaves the model no way to write a call.
        schema_with_tools=False,
        file_urls=False,
        image_types=frozenset({"image/png", "image/jpeg", "image/webp"}),
    ),
    model_rules=(
        (
            r"gpt-oss",
            {
                "reasoning": "effort",
                "efforts": ("low", "medium", "high"),
                "reasons_by_default": True,
                "vision": False,
            },
        ),
        (
            r"(^|/)(llama(2|3(\.[123])?)|qwen(2(\.5)?|3)(-coder)?|deepseek-r1|gemma2?|phi[34]"
            r"|mistral)(:|$)",
            {"vision": False},
        ),
        # These think even when told not to, and Ollama then leaves it in the text.
        (r"qwen3:(4b|30b|235b)(?!.*instruct)|qwen3.*thinking|qwq", {"starts_thinking": "always"}),
        (r"[:-]cloud$", {"unsupported": {"structured-outputs"}}),
    ),
)
