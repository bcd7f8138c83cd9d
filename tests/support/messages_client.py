"""The official Anthropic client, calling the gateway or reading a reply that it wrote."""

from dataclasses import dataclass

from tests.support.gateway import degraded

WEATHER = {
    "name": "get_weather",
    "description": "The weather in a city.",
    "input_schema": {"type": "object", "properties": {"city": {"type": "string"}}},
}
SEARCH = {"type": "web_search_20250305", "name": "web_search"}
MARKER = {"cache_control": {"type": "ephemeral"}}
BUDGET = {"type": "enabled", "budget_tokens": 2000}
HELLO = {"role": "user", "content": "Hello"}


@dataclass
class Said:
    message: dict
    degraded: list

    @property
    def content(self):
        return self.message["content"]

    @property
    def kinds(self):
        return [block["type"] for block in self.content]

    @property
    def text(self):
        return "".join(block.get("text", "") for block in self.content)

    @property
    def calls(self):
        return [(b["id"], b["name"], b["input"]) for b in self.content if b["type"] == "tool_use"]

    def answered(self, *results):
        """The history that a client sends next."""
        blocks = [
            {"type": "tool_result", "tool_use_id": call[0], "content": result}
            for call, result in zip(self.calls, results, strict=True)
        ]
        reply = {"role": "assistant", "content": self.content}
        return [HELLO, reply, {"role": "user", "content": blocks or "Go on"}]


def ask(client, model, messages=(HELLO,), *, stream=False, max_tokens=4000, betas="", **fields):
    request = {"model": model, "messages": list(messages), "max_tokens": max_tokens}
    request |= {"extra_body": fields, "extra_headers": {"anthropic-beta": betas} if betas else {}}
    if stream:
        with client.messages.stream(**request) as events:
            message, response = events.get_final_message(), events.response
    else:
        response = client.messages.with_raw_response.create(**request)
        message = response.parse()
    return Said(message.to_dict(mode="json", exclude_none=True, warnings=False), degraded(response))


def read(data, *, stream, strict=True):
    import httpx2
    from anthropic import Anthropic

    headers = {"content-type": "text/event-stream" if stream else "application/json"}
    transport = httpx2.MockTransport(lambda _: httpx2.Response(200, content=data, headers=headers))
    http = httpx2.Client(transport=transport)
    client = Anthropic(api_key="key", http_client=http, _strict_response_validation=strict)
    return ask(client, "any", stream=stream)


def text(words, **fields):
    return {"type": "text", "text": words, **fields}


def user(*blocks):
    return {"role": "user", "content": list(blocks)}
