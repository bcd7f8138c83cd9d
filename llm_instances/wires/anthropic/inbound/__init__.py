"""Messages as the `anthropic` SDK and Claude Code speak it to the gateway."""

from capabilities.events import Reply
from capabilities.messages import Json
from capabilities.registry import registry
from capabilities.target import Target
from llm_instances.wires.anthropic.inbound.errors import error_body, error_frame
from llm_instances.wires.anthropic.inbound.features import read_features
from llm_instances.wires.anthropic.inbound.fit import fit_body
from llm_instances.wires.anthropic.inbound.prompt import bare_calls, read_prompt
from llm_instances.wires.anthropic.inbound.writer import MessagesWriter
from llm_instances.wires.dialect import Dialect, Relay, RequestedFeatures, Writer, relayed_frame
from llm_instances.wires.fields import without
from llm_instances.wires.rate_limits import anthropic_headers


class MessagesRelay(Relay):
    text_head = b"event: content_block_delta\ndata: "

    def frame(self, payload: bytes, event: Json) -> bytes:
        return relayed_frame(payload, event)

    def fail(self, status: int, code: str, message: str) -> bytes:
        return error_frame(status, code, message)


class MessagesDialect(Dialect):
    wire = "anthropic"
    family = "anthropic"
    path = "/messages"
    needs_its_search = True

    features = staticmethod(read_features)
    prompt = staticmethod(read_prompt)
    bare_calls = staticmethod(bare_calls)
    fit = staticmethod(fit_body)
    error = staticmethod(error_body)
    limit_headers = staticmethod(anthropic_headers)

    def has_counter(self, target: Target) -> bool:
        counter = registry()["token-counting"]
        return counter.fits(target) and counter.allowed(target)

    def counting(self, model: str, body: Json) -> tuple[str, Json]:
        return f"{self.path}/count_tokens", without(body, "max_tokens", "stream")

    def held(self, body: Json, reply: Reply) -> str:
        echo = reply.message.echo
        return str(echo.extra.get("container", {}).get("id", "")) if echo else ""

    def writer(self, body: Json, features: RequestedFeatures) -> Writer:
        return MessagesWriter(body, features)

    def relay(self, body: Json) -> Relay:
        return MessagesRelay()


DIALECT = MessagesDialect()
