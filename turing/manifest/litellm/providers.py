"""LiteLLM's providers, and what each is in Turing."""

import re
from dataclasses import dataclass

COMPATIBLE = "openai-compatible"


@dataclass(frozen=True)
class Provider:
    vendor: str
    # What its variables start with, as in GROQ_API_KEY and GROQ_API_BASE.
    prefix: str
    url: str = ""


def _compatible(prefix: str, url: str = "") -> Provider:
    return Provider(COMPATIBLE, prefix, url)


PROVIDERS = {
    "openai": Provider("openai", "OPENAI"),
    "azure": Provider("azure-openai", "AZURE"),
    "anthropic": Provider("anthropic", "ANTHROPIC"),
    "bedrock": Provider("bedrock", "AWS_BEDROCK"),
    "bedrock_converse": Provider("bedrock", "AWS_BEDROCK"),
    "vertex_ai": Provider("vertex", "VERTEXAI"),
    "vertex_ai_beta": Provider("vertex", "VERTEXAI"),
    "gemini": Provider("gemini", "GEMINI"),
    "ollama": Provider("ollama", "OLLAMA"),
    "ollama_chat": Provider("ollama", "OLLAMA"),
    "deepseek": Provider("deepseek", "DEEPSEEK"),
    "mistral": Provider("mistral", "MISTRAL"),
    "moonshot": Provider("kimi", "MOONSHOT"),
    "openrouter": Provider("openrouter", "OPENROUTER"),
    "perplexity": Provider("perplexity", "PERPLEXITYAI"),
    "cerebras": _compatible("CEREBRAS", "https://api.cerebras.ai/v1"),
    "deepinfra": _compatible("DEEPINFRA", "https://api.deepinfra.com/v1/openai"),
    "fireworks_ai": _compatible("FIREWORKS_AI", "https://api.fireworks.ai/inference/v1"),
    "groq": _compatible("GROQ", "https://api.groq.com/openai/v1"),
    "nvidia_nim": _compatible("NVIDIA_NIM", "https://integrate.api.nvidia.com/v1"),
    "sambanova": _compatible("SAMBANOVA", "https://api.sambanova.ai/v1"),
    "together_ai": _compatible("TOGETHERAI", "https://api.together.xyz/v1"),
    "xai": _compatible("XAI", "https://api.x.ai/v1"),
    **{
        name: _compatible(name.upper())
        for name in (
            *("custom_openai", "hosted_vllm", "litellm_proxy"),
            *("llamafile", "lm_studio", "openai_like"),
        )
    },
}

# Whose a model is, where it has no prefix.
_BY_NAME = {
    "openai": r"gpt-|chatgpt-|ft:|o\d|text-embedding-(3|ada)|dall-e|whisper|tts-|\w+-moderation",
    "anthropic": r"claude-",
    "vertex_ai": r"gemini-",
    "bedrock": r"(\w+\.)?(anthropic|amazon|meta|mistral|cohere|ai21)\.",
}
# A step between the provider and the model that says how to call it: the wire, if it needs one.
_MANNERS = {
    "openai": {"responses": "openai-responses", "chat_completions": "openai-chat"},
    "azure": {"responses": "openai-responses", "o_series": "", "gpt5_series": ""},
    "bedrock": {"converse": "bedrock-converse", "invoke": ""},
}


def split(model: str, provider: str) -> tuple[str, str, str]:
    """The provider, the model's name there and any wire. `provider` is one given apart."""
    first, slash, rest = model.partition("/")
    if slash and provider in ("", first):
        provider, model = first, rest
    provider = provider or next((p for p, names in _BY_NAME.items() if re.match(names, model)), "")
    manner, slash, rest = model.partition("/")
    if slash and manner in _MANNERS.get(provider, {}):
        return provider, rest, _MANNERS[provider][manner]
    if provider == "fireworks_ai" and not model.startswith("accounts/"):
        model = f"accounts/fireworks/models/{model}"
    return provider, model, ""
