"""Chat Completions as the `openai` SDK and chat front ends speak it to the gateway."""

from capabilities.messages import Json
from llm_instances.wires.dialect import Dialect, Relay, RequestedFeatures, Writer
from llm_instances.wires.openai_chat.inbound.features import read_features
from llm_instances.wires.openai_chat.inbound.fit import fit_body
from llm_instances.wires.openai_chat.inbound.prompt import bare_calls, read_prompt
from llm_instances.wires.openai_chat.inbound.relay import ChatRelay
from llm_instances.wires.openai_chat.inbound.writer import ChatWriter
from llm_instances.wires.openai_clients import error_body


class ChatDialect(Dialect):
    wire = "openai-chat"
    family = "openai"
    path = "/chat/completions"

    features = staticmethod(read_features)
    prompt = staticmethod(read_prompt)
    bare_calls = staticmethod(bare_calls)
    fit = staticmethod(fit_body)
    error = staticmethod(error_body)

    def writer(self, body: Json, features: RequestedFeatures) -> Writer:
        return ChatWriter(body, features)

    def relay(self, body: Json) -> Relay:
        return ChatRelay(body)


DIALECT = ChatDialect()
