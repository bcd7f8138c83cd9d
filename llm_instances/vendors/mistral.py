"""Mistral, which refuses any field that it does not know."""

from collections.abc import Iterator

from capabilities.messages import Json
from capabilities.parameters import ONE_CALL, PENALTIES, SEED, STRICT
from capabilities.target import Abilities
from llm_instances.vendors.base import COMMON_IMAGES, Endpoint, Http, Vendor, drop_stream_options
from llm_instances.wires.base import Call

_RENAMED = {"max_completion_tokens": "max_tokens", "seed": "random_seed"}


class Mistral(Vendor):
    def address(self, endpoint: Endpoint, base: str, call: Call) -> Http:
        http = super().address(endpoint, base, call)
        if http.body and "messages" in http.body:
            body = {_RENAMED.get(name, name): value for name, value in http.body.items()}
            if body.get("temperature") == 0:
                body["top_p"] = 1  # some models refuse their own default here
            drop_stream_options(body, call, self.label)
            http.body = body | {"messages": list(_messages(body["messages"]))}
        return http

    def read_models(self, endpoint: Endpoint, body: Json) -> list[str]:
        return [
            model["id"]
            for model in body["data"]
            if model.get("capabilities", {}).get("completion_chat", True)
        ]


def _messages(messages: list[Json]) -> Iterator[Json]:
    previous = None
    for message in messages:
        # A user message straight after a tool's is refused.
        if previous == "tool" and message.get("role") == "user":
            yield {"role": "assistant", "content": "OK"}
        previous = message.get("role")
        if isinstance(message.get("content"), list):
            yield message | {"content": [_chunk(part) for part in message["content"]]}
        else:
            yield message


def _chunk(part: Json) -> Json:
    match part:
        case {"type": "file", "file": {"file_data": url, "filename": name}}:
            return {"type": "document_url", "document_url": url, "document_name": name}
    return part


MISTRAL = Mistral(
    id="mistral",
    label="Mistral",
    wires=("openai-chat",),
    base_url="https://api.mistral.ai/v1",
    key_variables=("MISTRAL_API_KEY",),
    default_model="mistral-medium-latest",
    media=frozenset({"transcription"}),
    price_provider="mistral",
    offers=frozenset(
        {
            "reasoning-effort",
            "structured-outputs",
            "predicted-outputs",
            "logprobs",
            "prompt-caching",
        }
    ),
    newest=Abilities(
        parameters=PENALTIES | {SEED, ONE_CALL, STRICT},
        reasoning="effort",
        efforts=("none", "high"),
        pdf=True,
        call_id_pattern=r"[A-Za-z0-9]{9}",
        strict_messages=True,
        max_choices=128,
        temperatures=(0, 1.5),
        top_ps=(0.01, 1),
        top_p_when_greedy=False,
        prefill="never",
        image_types=COMMON_IMAGES,
        animated_images=False,
        max_image_bytes=10_000_000,
        max_image_side=10_000,
        max_images=8,
    ),
    model_rules=(
        (
            r"^(open-|ministral|codestral|devstral|pixtral|voxtral|magistral)"
            r"|^mistral-(large-[23]|(small|medium)-2[345]|nemo|saba|tiny)",
            {"reasoning": "none"},
        ),
        # Third parties: pydantic-ai 2.85 and LiteLLM 1.115, read on 2027-01-03.
        (
            r"^mistral-large-(latest|[4-9](-|$))",
            {"efforts": ("low", "medium", "high"), "reasons_by_default": True},
        ),
        (
            r"glm-(5(-[3-9]|-latest|$)|latest)",
            {"efforts": ("low", "high", "max"), "reasons_by_default": True},
        ),
        (r"^deepseek", {"efforts": ("none", "low", "high", "xhigh", "max")}),
        (r"^magistral", {"reasons_by_default": True}),
        (r"^(open-|codestral|voxtral|mistral-(large-24|nemo|saba|tiny))", {"vision": False}),
    ),
)
