"""Chat Completions as the `openai` SDK and chat front ends speak it to the gateway."""

from collections.abc import Mapping

from capabilities.messages import Json, Message
from capabilities.plan import Plan
from llm_instances.wires.dialect import Dialect, Prompt, Relay, Wish, Writer
from llm_instances.wires.openai_chat.client.fit import fit_body
from llm_instances.wires.openai_chat.client.prompt import bare_calls, read_prompt
from llm_instances.wires.openai_chat.client.relay import ChatRelay
from llm_instances.wires.openai_chat.client.wish import read_wish
from llm_instances.wires.openai_chat.client.writer import ChatWriter
from llm_instances.wires.openai_clients import error_body


class ChatDialect(Dialect):
    wire = "openai-chat"
    family = "openai"
    path = "/chat/completions"

    def wish(self, body: Json, headers: Mapping[str, str]) -> Wish:
        return read_wish(body)

    def prompt(self, body: Json) -> Prompt:
        return read_prompt(body)

    def fit(self, body: Json, wish: Wish, plan: Plan, saved: Mapping[str, Message]) -> list[str]:
        fit_body(body, wish, plan, saved)
        return []  # the Plan has told of all that is lost

    def bare_calls(self, body: Json) -> list[Message]:
        return bare_calls(body)

    def writer(self, body: Json, wish: Wish) -> Writer:
        return ChatWriter(body, wish)

    def relay(self, body: Json) -> Relay:
        return ChatRelay(body)

    def error(self, status: int, code: str, message: str) -> Json:
        return error_body(status, code, message)


DIALECT = ChatDialect()
