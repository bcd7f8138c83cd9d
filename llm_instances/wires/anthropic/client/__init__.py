"""Messages as the `anthropic` SDK and Claude Code speak it to the gateway."""

from collections.abc import Mapping

from capabilities.events import Reply
from capabilities.messages import Json, Message
from capabilities.plan import Plan
from llm_instances.wires.anthropic.client.errors import error_body
from llm_instances.wires.anthropic.client.fit import fit_body
from llm_instances.wires.anthropic.client.prompt import bare_calls, read_prompt
from llm_instances.wires.anthropic.client.relay import MessagesRelay
from llm_instances.wires.anthropic.client.wish import read_wish
from llm_instances.wires.anthropic.client.writer import MessagesWriter
from llm_instances.wires.dialect import Dialect, Prompt, Relay, Wish, Writer


class MessagesDialect(Dialect):
    wire = "anthropic"
    family = "anthropic"
    path = "/messages"
    needs_its_search = True

    def held(self, body: Json, reply: Reply) -> str:
        echo = reply.message.echo
        return str(echo.extra.get("container", {}).get("id", "")) if echo else ""

    def wish(self, body: Json, headers: Mapping[str, str]) -> Wish:
        return read_wish(body, headers)

    def prompt(self, body: Json) -> Prompt:
        return read_prompt(body)

    def fit(self, body: Json, wish: Wish, plan: Plan, saved: Mapping[str, Message]) -> list[str]:
        return fit_body(body, wish, plan, saved)

    def bare_calls(self, body: Json) -> list[Message]:
        return bare_calls(body)

    def writer(self, body: Json, wish: Wish) -> Writer:
        return MessagesWriter(body, wish)

    def relay(self, body: Json) -> Relay:
        return MessagesRelay()

    def error(self, status: int, code: str, message: str) -> Json:
        return error_body(status, code, message)


DIALECT = MessagesDialect()
