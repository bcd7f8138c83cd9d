"""Cache breakpoints: after the tools, the system prompt and the last two user messages."""

from capabilities.messages import Json


def with_breakpoints(body: Json, ttl: str | None) -> Json:
    """A marked copy. Blocks are shared with the Plan and the stored echo, so none is changed."""
    marker = {"type": "ephemeral", "ttl": ttl} if ttl else {"type": "ephemeral"}

    def marked(blocks: list[Json]) -> list[Json]:
        return [*blocks[:-1], blocks[-1] | {"cache_control": marker}]

    messages = list(body["messages"])
    for index in last_user_messages(messages):
        messages[index] = {"role": "user", "content": marked(messages[index]["content"])}
    prefix = {name: marked(body[name]) for name in ("tools", "system") if body.get(name)}
    return body | prefix | {"messages": messages}


def last_user_messages(messages: list[Json]) -> list[int]:
    """The last one writes the cache; the one before reads what the previous call wrote."""
    return [index for index, message in enumerate(messages) if message["role"] == "user"][-2:]
