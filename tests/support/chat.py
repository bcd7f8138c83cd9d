"""Chat with an agent over HTTP, on any wire, with a mock provider behind it."""

from dataclasses import dataclass
from importlib import import_module

from tests.support.live import events, make_agent, make_instance

VENDORS = {
    "openai-responses": "openai",
    "openai-chat": "openai-compatible",
    "anthropic": "anthropic",
    "bedrock-converse": "bedrock",
    "gemini": "gemini",
    "ollama": "ollama",
}
WIRES = list(VENDORS)


def dialect(wire):
    return import_module(f"tests.support.dialects.{wire.replace('-', '_')}")


def instance_on(wire, provider, **fields):
    return make_instance(VENDORS[wire], provider.url, wire=wire, **fields)


def http_tool(server, name="lookup", path="/lookup", **fields):
    from agents.models import CustomTool

    schema = {"type": "object", "properties": {"q": {"type": "string"}}, "required": ["q"]}
    tool = CustomTool(name=name, url=server.url + path, **{"parameters_json": schema} | fields)
    tool.full_clean()
    tool.save()
    return tool


@dataclass
class Talk:
    """One conversation. Streamed or not, `say` gives the reply or the problem as a dict."""

    api: object
    agent: object
    stream: bool = False
    conversation_id: str | None = None
    events: list | None = None

    @property
    def url(self):
        return f"/api/agent/{self.agent.pk}/chat"

    def body(self, message="Hello", **fields):
        known = {"conversationId": self.conversation_id, "stream": self.stream}
        return {"message": message} | known | fields

    def say(self, message="Hello", headers=None, **fields):
        response = self.api.post(self.url, json=self.body(message, **fields), headers=headers)
        self.response = response
        if response.headers["content-type"] == "text/event-stream":
            self.events = list(events(response))
            assert self.events[0]["type"] == "start"
            assert [e["type"] in ("done", "error") for e in self.events].count(True) == 1
            reply = self.events[-1]
        else:
            reply = response.json()
        self.conversation_id = reply.get("conversationId", self.conversation_id)
        return reply

    def open(self, message="Hello", **fields):
        """The response as a context manager, for reading a stream bit by bit."""
        return self.api.stream("POST", self.url, json=self.body(message, stream=True, **fields))

    def of_type(self, name):
        return [event for event in self.events if event["type"] == name]


def talk_on(api, wire, provider, *, stream=False, gates=(), **agent):
    return Talk(api, make_agent(instance_on(wire, provider, gates=gates), **agent), stream)
