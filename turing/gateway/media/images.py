"""POST /v1/images/generations and /v1/images/edits"""

import re
from typing import Annotated

from msgspec import Meta

from capabilities.events import Usage
from capabilities.messages import Json
from llm_instances.connection import Connection
from llm_instances.usage.estimates import text_tokens
from llm_instances.usage.media import Quantity
from llm_instances.usage.rates import IMAGES
from turing.gateway import losses
from turing.gateway.losses import Losses
from turing.gateway.media.base import Asked, MediaRequest

# Assumed for a budget, until the reply says: for one image of 1536 by 1024, by its quality.
TOKENS = {"low": 1_000, "medium": 2_500, "xhigh": 16_000, "max": 32_000}
USUAL_TOKENS = 8_000
PIXELS = 1536 * 1024
# The settings of the capability's gate, by the fields that they fix.
SETTINGS = {
    "size": "size",
    "quality": "quality",
    "output_format": "outputFormat",
    "background": "background",
}


class Picture(Asked, kw_only=True):
    prompt: str
    n: Annotated[int, Meta(ge=1, le=100)] | None = None
    frame_count: Annotated[int, Meta(ge=1, le=1000)] | None = None
    images: list[object] = []


class Generation(MediaRequest[Picture]):
    path = "/images/generations"
    kind = "images"
    reads = Picture
    answer_field = "data"
    last_event = "image_generation.completed"

    def fit(self, connection: Connection, fields: Json) -> Losses:
        lost, gate = super().fit(connection, fields), connection.gates.get(self.capability)
        for name, setting in SETTINGS.items():
            if gate and (fixed := gate.config.get(setting)):
                if fields.get(name) not in (None, "auto", fixed):
                    lost[losses.adjusted(name)] = "The instance's own settings apply to it."
                fields[name] = fixed
        return lost

    async def expected(self, connection: Connection, fields: Json) -> Quantity:
        asked, each = self.asked, TOKENS.get(str(fields.get("quality")), USUAL_TOKENS)
        if size := re.fullmatch(r"(\d{1,5})x(\d{1,5})", str(fields.get("size"))):
            each = max(each, each * int(size[1]) * int(size[2]) // PIXELS)
        given = USUAL_TOKENS * (len(self.form.files) + len(asked.images))
        drawn = each * (asked.n or 1) * (asked.frame_count or 1)
        return Quantity(
            Usage(text_tokens(asked.prompt) + given, drawn),
            {"inputImagePerMillion": given},
            unit=IMAGES,
            units=asked.n or 1,
            output_rate="outputImagePerMillion",
        )

    def as_events(self, reply: Json) -> list[Json]:
        shared = {name: value for name, value in reply.items() if name != "data"}
        shared |= {"type": self.last_event, "created_at": shared.pop("created", 0)}
        return [image | shared for image in reply["data"]]


class Edit(Generation):
    path = "/images/edits"
    file_fields = ("image", "mask", "markup")
    last_event = "image_edit.completed"
