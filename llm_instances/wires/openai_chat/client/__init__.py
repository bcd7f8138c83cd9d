"""Chat Completions as the `openai` SDK and chat front ends speak it to the gateway."""

from capabilities.messages import Json
from llm_instances.wires.dialect import Dialect, Relay, Wish, Writer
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

    wish = staticmethod(read_wish)
    prompt = staticmethod(read_prompt)
    bare_calls = staticmethod(bare_calls)
    fit = staticmethod(fit_body)
    error = staticmethod(error_body)

    def writer(self, body: Json, wish: Wish) -> Writer:
        return ChatWriter(body, wish)

    def relay(self, body: Json) -> Relay:
        return ChatRelay(body)


DIALECT = ChatDialect()
