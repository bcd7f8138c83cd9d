"""POST /v1/moderations"""

from capabilities.catalog.openai.service_options import MODERATION_MODEL
from capabilities.events import Usage
from capabilities.messages import Json
from llm_instances.connection import Connection
from llm_instances.usage.estimates import TOKENS_PER_IMAGE, text_tokens
from llm_instances.usage.media import Quantity
from turing.gateway.losses import Losses
from turing.gateway.media.base import Asked, MediaRequest


class Content(Asked, kw_only=True):
    input: str | list[str | Json]
    model: str = ""


class Moderation(MediaRequest[Content]):
    path = "/moderations"
    kind = "moderation"
    reads = Content
    answer_field = "results"

    def fit(self, connection: Connection, fields: Json) -> Losses:
        lost = super().fit(connection, fields)
        # A chat model's instance moderates as its agents' pre-filter does.
        if connection.vendor.defines_wires and "moderation" not in fields["model"]:
            gate = connection.gates.get(self.capability)
            fields["model"] = (gate and gate.config.get("model")) or MODERATION_MODEL
        return lost

    async def expected(self, connection: Connection, fields: Json) -> Quantity:
        given = self.asked.input
        tokens = sum(map(_tokens, [given] if isinstance(given, str) else given))
        return Quantity(Usage(tokens), is_free=connection.vendor.defines_wires)


def _tokens(part: str | Json) -> int:
    text = part if isinstance(part, str) else part.get("text")
    return text_tokens(text) if isinstance(text, str) else TOKENS_PER_IMAGE
