"""Responses as the `openai` SDK and Codex speak it to the gateway."""

from collections.abc import Mapping

from capabilities.events import Reply
from capabilities.messages import Json, Message
from capabilities.plan import Plan
from llm_instances.wires.dialect import Dialect, Prompt, Relay, Wish, Writer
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

    def held(self, body: Json, reply: Reply) -> str:
        return "" if body.get("store") is False else reply.id

    def wish(self, body: Json, headers: Mapping[str, str]) -> Wish:
        return read_wish(body)

    def prompt(self, body: Json) -> Prompt:
        return read_prompt(body)

    def fit(self, body: Json, wish: Wish, plan: Plan, saved: Mapping[str, Message]) -> list[str]:
        return fit_body(body, wish, plan, saved)

    def bare_calls(self, body: Json) -> list[Message]:
        return bare_calls(body)

    def writer(self, body: Json, wish: Wish) -> Writer:
        return ResponsesWriter(body, wish)

    def relay(self, body: Json) -> Relay:
        return ResponsesRelay(body)

    def error(self, status: int, code: str, message: str) -> Json:
        return error_body(status, code, message)


DIALECT = ResponsesDialect()
