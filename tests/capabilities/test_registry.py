"""The registry holds every documented capability, each well declared."""

import pytest

from capabilities.descriptor import Kind
from capabilities.registry import of_kind, registry
from capabilities.schemas import schema_fault
from llm_instances.wires import wires

TOOLS = {
    "web_search": "openai-web-search anthropic-web-search gemini-google-search",
    "web_fetch": "anthropic-web-fetch gemini-url-context",
    "code_execution": "openai-code-interpreter anthropic-code-execution gemini-code-execution",
    "image_generation": "openai-image-generation gemini-image-generation",
    "computer_use": "openai-computer-use anthropic-computer-use gemini-computer-use",
    "remote_mcp": "openai-mcp anthropic-mcp",
    "file_search": "openai-file-search gemini-file-search",
    "text_editor": "anthropic-text-editor",
    "bash": "anthropic-bash",
    "memory": "anthropic-memory",
    "realtime_voice": "openai-realtime-voice",
}
SWITCHES = (
    *("logprobs", "structured-outputs", "predicted-outputs", "token-counting", "citations"),
    *("stored-completions", "native-pdf", "context-editing", "compaction", "moderation"),
    *("safety-identifier", "gemini-context-cache", "openai-background"),
    *("anthropic-extended-thinking", "prompt-caching"),
)
DROPDOWNS = {
    "reasoning-effort": {"minimal", "low", "medium", "high"},
    "reasoning-summary": {"auto", "concise", "detailed"},
    "service-tier": {"auto", "default", "flex", "priority"},
}


def test_it_holds_every_native_tool_under_its_function():
    for function, keys in TOOLS.items():
        for key in keys.split():
            tool = registry()[key]
            assert (tool.kind, tool.function) == (Kind.TOOL, function)
            assert tool.provider == key.partition("-")[0].upper()
            assert tool.owns_turn == (function in ("computer_use", "realtime_voice"))


def test_it_holds_every_request_option_and_the_platform_kinds():
    assert {registry()[key].value_type for key in SWITCHES} == {"BOOLEAN"}
    for key, choices in DROPDOWNS.items():
        assert choices <= set(registry()[key].options)
    platform = {capability.key for capability in of_kind(Kind.PLATFORM)}
    assert platform == {"batch", "evals", "usage-import", "distillation", "probes"}


@pytest.mark.parametrize("key", registry())
def test_a_declaration_refers_only_to_what_exists(key):
    capability = registry()[key]
    assert schema_fault(capability.config_schema) == ""
    assert capability.wires.keys() <= wires().keys()
    assert set(capability.implies) <= registry().keys()
