"""A provider's answer that reasons and then calls a tool, on each wire with opaque state."""

from tests.support.dialects import anthropic, bedrock_converse, gemini, openai_chat
from tests.support.dialects import openai_responses as responses
from tests.support.provider import Answer, sse

CALL = ("call_1", "get_weather", {"city": "Oslo"})


def thinks_and_calls(wire, stream):
    """An answer whose opaque state is "c2lnbmVk"."""
    if wire == "anthropic":
        thought = {"type": "thinking", "thinking": "", "signature": "c2lnbmVk"}
        call = {"type": "tool_use", **dict(zip(("id", "name", "input"), CALL, strict=True))}
        return anthropic.reply(thought, call, stream=stream, stop="tool_use")
    if wire == "gemini":
        return gemini.calls(CALL, ("call_2", "get_weather", {}), stream=stream)
    if wire == "openai-responses":
        thought = responses.reasoning("Hmm", encrypted_content="c2lnbmVk")
        return responses.answer([thought, responses.function_call(*CALL[:2], "{}")], stream=stream)
    if wire == "bedrock-converse":
        thought = {"reasoningContent": {"reasoningText": {"text": "Hmm", "signature": "c2lnbmVk"}}}
        call = {"toolUse": dict(zip(("toolUseId", "name", "input"), CALL, strict=True))}
        return bedrock_converse.reply(thought, call, stream=stream, stop="tool_use")
    call = {"index": 0, "id": CALL[0], "function": {"name": CALL[1], "arguments": ""}}
    delta = {"reasoning_content": "c2lnbmVk", "tool_calls": [call]}
    if stream:
        return sse(openai_chat.chunk(delta, "tool_calls"), "data: [DONE]\n\n")
    return Answer({"choices": [{"message": delta, "finish_reason": "tool_calls"}]})
