"""generateContent as the `google-genai` SDK and Gemini CLI speak it to the gateway."""

from capabilities.messages import Json
from capabilities.target import Target
from llm_instances.wires.dialect import Dialect, Relay, RequestedFeatures, Writer
from llm_instances.wires.gemini.inbound.errors import error_body
from llm_instances.wires.gemini.inbound.features import read_features
from llm_instances.wires.gemini.inbound.fit import fit_body
from llm_instances.wires.gemini.inbound.prompt import bare_calls, read_prompt
from llm_instances.wires.gemini.inbound.relay import GeminiRelay
from llm_instances.wires.gemini.inbound.spelling import canonical
from llm_instances.wires.gemini.inbound.writer import GeminiWriter
from llm_instances.wires.gemini.request import generation_path, model_path


class GeminiDialect(Dialect):
    """Its paths name the model and ask for a stream. They arrive here as `model` and `stream`."""

    wire = "gemini"
    family = "gemini"
    path = ""

    canonical = staticmethod(canonical)
    features = staticmethod(read_features)
    prompt = staticmethod(read_prompt)
    bare_calls = staticmethod(bare_calls)
    fit = staticmethod(fit_body)
    error = staticmethod(error_body)
    provider_path = staticmethod(generation_path)

    def has_counter(self, target: Target) -> bool:
        return True

    def counting(self, model: str, body: Json) -> tuple[str, Json]:
        path = model_path(model)
        return f"{path}:countTokens", {"generateContentRequest": body | {"model": path[1:]}}

    def counted(self, tokens: int) -> Json:
        return {"totalTokens": tokens}

    def writer(self, body: Json, features: RequestedFeatures) -> Writer:
        return GeminiWriter(body, features)

    def relay(self, body: Json) -> Relay:
        return GeminiRelay()


DIALECT = GeminiDialect()
