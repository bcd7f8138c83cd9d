"""Responses as the `openai` SDK and Codex speak it to the gateway."""

from capabilities.events import Reply
from capabilities.messages import Json
from llm_instances.wires.dialect import Dialect, Relay, Wish, Writer
from llm_instances.wires.openai_clients import error_body
from llm_instances.wires.openai_responses.client.fit import fit_body
from llm_instances.wires.openai_responses.client.history import bare_calls
from llm_instances.wires.openai_responses.client.prompt import read_prompt
from llm_instances.wires.openai_responses.client.relay import ResponsesRelay
from llm_instances.wires.openai_responses.client.wish import read_wish
from llm_instances.wires.openai_responses.client.writer import ResponsesWriter


class ResponsesDialect(Dialect):
    wire = "openai-responses"
    family = "openai"
    path = "/responses"

    wish = staticmethod(read_wish)
    prompt = staticmethod(read_prompt)
    bare_calls = staticmethod(bare_calls)
    fit = staticmethod(fit_body)
    error = staticmethod(error_body)

    def held(self, body: Json, reply: Reply) -> str:
        return "" if body.get("store") is False else reply.id

    def writer(self, body: Json, wish: Wish) -> Writer:
        return ResponsesWriter(body, wish)

    def relay(self, body: Json) -> Relay:
        return ResponsesRelay(body)


DIALECT = ResponsesDialect()
