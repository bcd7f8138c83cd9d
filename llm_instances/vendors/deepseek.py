"""DeepSeek."""

from capabilities.parameters import JSON_MODE
from capabilities.target import Abilities
from llm_instances.vendors.base import Endpoint, Http, Vendor, with_reasoning_content
from llm_instances.wires.base import Call


class DeepSeek(Vendor):
    def address(self, endpoint: Endpoint, base: str, call: Call) -> Http:
        http = super().address(endpoint, base, call)
        if http.body and "messages" in http.body:
            body = http.body = with_reasoning_content(http.body, "")
            if "reasoning_effort" in body:
                thinks = body["reasoning_effort"] != "none"
                body["thinking"] = {"type": "enabled" if thinks else "disabled"}
                if not thinks:
                    del body["reasoning_effort"]
        return http


DEEPSEEK = DeepSeek(
    id="deepseek",
    label="DeepSeek",
    wires=("openai-chat",),
    base_url="https://api.deepseek.com",
    base_path="",
    key_variables=("DEEPSEEK_API_KEY",),
    default_model="deepseek-flash",
    price_provider="deepseek",
    offers=frozenset({"reasoning-effort", "logprobs", "prompt-caching"}),
    newest=Abilities(
        parameters=frozenset({JSON_MODE}),  # its reference says that penalties have no effect
        reasoning="effort",
        efforts=("none", "low", "high", "max"),
        reasons_by_default=True,
        sampling="unless_reasoning",
        required_tool_choice="unless_reasoning",
        named_tool_choice="unless_reasoning",
        context_window=1_000_000,
        max_tools=128,
        temperatures=(0, 2),
        top_ps=(0.01, 1),
        max_stop_sequences=16,
    ),
    model_rules=(
        (r"^deepseek-(v[34]-|v3|chat|reasoner)", {"vision": False}),
        (r"^deepseek-chat", {"reasons_by_default": False}),
    ),
)
