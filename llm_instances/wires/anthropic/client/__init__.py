"""Messages as the `anthropic` SDK and Claude Code speak it to the gateway."""

from capabilities.events import Reply
from capabilities.messages import Json
from llm_instances.wires.anthropic.client.errors import error_body
from llm_instances.wires.anthropic.client.fit import fit_body
from llm_instances.wires.anthropic.client.prompt import bare_calls, read_prompt
from llm_instances.wires.anthropic.client.relay import MessagesRelay
from llm_instances.wires.anthropic.client.wish import read_wish
from llm_instances.wires.anthropic.client.writer import MessagesWriter
from llm_instances.wires.dialect import Dialect, Relay, Wish, Writer


class MessagesDialect(Dialect):
    wire = "anthropic"
    family = "anthropic"
    path = "/messages"
    needs_its_search = True

    wish = staticmethod(read_wish)
    prompt = staticmethod(read_prompt)
    bare_calls = staticmethod(bare_calls)
    fit = staticmethod(fit_body)
    error = staticmethod(error_body)

    def held(self, body: Json, reply: Reply) -> str:
        echo = reply.message.echo
        return str(echo.extra.get("container", {}).get("id", "")) if echo else ""

    def writer(self, body: Json, wish: Wish) -> Writer:
        return MessagesWriter(body, wish)

    def relay(self, body: Json) -> Relay:
        return MessagesRelay()


DIALECT = MessagesDialect()
