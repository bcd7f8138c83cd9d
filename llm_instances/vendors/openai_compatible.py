"""Any other server: llama.cpp, vLLM, LM Studio, or a proxy for one of the big vendors."""

import re
from collections.abc import Mapping
from typing import Any

from capabilities.catalog.reasoning_effort import EFFORTS
from capabilities.parameters import (
    DETAIL,
    IN_MEMORY,
    JSON_MODE,
    ORIGINAL_DETAIL,
    PARAMETERS,
    STRICT,
    TOP_K,
)
from capabilities.target import Abilities
from llm_instances.vendors.anthropic import messages_headers
from llm_instances.vendors.base import ALL_MEDIA, Endpoint, Http, Vendor
from llm_instances.wires.base import Call
from llm_instances.wires.errors import ProviderError
from llm_instances.wires.reranking import BuildRerank, build_rerank

# The version that every imitator knows, and the last that takes sampling fields.
ANTHROPIC_VERSION = "2023-06-01"

_PARAMETERS = frozenset({*PARAMETERS, STRICT, DETAIL, ORIGINAL_DETAIL}) - {JSON_MODE, IN_MEMORY}

# What a server's refusal says, and what that reveals.
_ABILITIES_BY_ERROR: tuple[tuple[str, Mapping[str, Any]], ...] = (
    (r"does not support tools|--enable-auto-tool-choice|requires --jinja", {"tools": "inline"}),
    (r"use .max_completion_tokens", {"max_tokens_field": "max_completion_tokens"}),
    (r"""["'`]store\\?["'`]""", {"unsupported": {"stored-completions"}}),
    (r"(unknown|unrecognized|unsupported).{0,40}top_k", {"parameters": _PARAMETERS - {TOP_K}}),
)


class Compatible(Vendor):
    def address(self, endpoint: Endpoint, base: str, call: Call) -> Http:
        http = super().address(endpoint, base, call)
        if endpoint.wire.id == "anthropic":
            http.headers |= messages_headers(endpoint, call, ANTHROPIC_VERSION)
        return http

    def reranking(self, endpoint: Endpoint) -> BuildRerank:
        return build_rerank

    def learn(self, endpoint: Endpoint, error: ProviderError) -> Mapping[str, Any]:
        if endpoint.wire.id != "openai-chat" or error.status not in (400, 422, 500):
            return {}
        lessons = (
            known for said, known in _ABILITIES_BY_ERROR if re.search(said, error.message, re.I)
        )
        return next(lessons, {})


OPENAI_COMPATIBLE = Compatible(
    id="openai-compatible",
    label="OpenAI-compatible server",
    wires=("openai-chat", "openai-responses", "anthropic"),
    needs_key=False,
    media=ALL_MEDIA,
    # Nothing is known of the model, so whatever is asked for is sent, and the server decides.
    newest=Abilities(
        reasoning="effort", efforts=EFFORTS, max_choices=128, parameters=_PARAMETERS, audio=True
    ),
    model_rules=((r"deepseek-r1|qwq|qwen3.*thinking", {"starts_thinking": "always"}),),
)
