"""Changes to a Chat Completions body that more than one host needs."""

from capabilities.messages import Json


def with_reasoning_content(body: Json, placeholder: str) -> Json:
    """A copy for a host that refuses assistant turns without reasoning, even another model's."""
    messages = [
        message | {"reasoning_content": message.get("reasoning_content") or placeholder}
        if message.get("role") == "assistant" and (body.get("tools") or message.get("tool_calls"))
        else message
        for message in body["messages"]
    ]
    return body | {"messages": messages}
