"""POST /v1/audio/transcriptions, /v1/audio/translations and /v1/audio/speech"""

import asyncio
import math
from io import BytesIO
from typing import Annotated

from msgspec import Meta

from agents.tools.services.speech import LEAST_BYTES_A_SECOND, MOST_TOKENS_A_SECOND
from capabilities.events import Usage
from capabilities.messages import Json
from llm_instances.connection import Connection
from llm_instances.usage.estimates import text_tokens
from llm_instances.usage.media import Quantity
from llm_instances.usage.rates import AUDIO_SECONDS, CHARACTERS
from turing.gateway.losses import Losses
from turing.gateway.media import webm
from turing.gateway.media.base import Asked, MediaRequest

SPOKEN_CHARACTERS_A_SECOND = 15


class Recording(Asked, kw_only=True):
    response_format: str | None = None


class Transcription(MediaRequest[Recording]):
    path = "/audio/transcriptions"
    kind = "transcription"
    reads = Recording
    file_fields = ("file",)
    answer_field = "text"

    @property
    def is_opaque(self) -> bool:
        return self.asked.response_format in ("srt", "vtt")

    def fit(self, connection: Connection, fields: Json) -> Losses:
        if self.asked.response_format == "text":
            fields["response_format"] = "json"  # which says what was used
        return super().fit(connection, fields)

    async def expected(self, connection: Connection, fields: Json) -> Quantity:
        seconds = sum([await asyncio.to_thread(_seconds, file.data) for file in self.form.files])
        heard = seconds * MOST_TOKENS_A_SECOND
        usage = Usage(heard, seconds * SPOKEN_CHARACTERS_A_SECOND // 2)
        return Quantity(usage, {"inputAudioPerMillion": heard}, AUDIO_SECONDS, seconds)

    async def finish(self, connection: Connection, raw: bytes, reply: Json) -> bytes:
        if self.streams or self.asked.response_format != "text":
            return await super().finish(connection, raw, reply)
        self.content_type = "text/plain; charset=utf-8"
        return f"{reply['text']}\n".encode()

    def as_events(self, reply: Json) -> list[Json]:
        return [
            {"type": "transcript.text.delta", "delta": reply["text"]},
            {"type": "transcript.text.done", "text": reply["text"]},
        ]


class Translation(Transcription):
    path = "/audio/translations"
    kind = "translation"


class Script(Asked, kw_only=True):
    input: str
    instructions: str | None = None
    speed: Annotated[float, Meta(ge=0.1, le=10)] | None = None


class Speech(MediaRequest[Script]):
    path = "/audio/speech"
    kind = "speech"
    reads = Script

    @property
    def is_opaque(self) -> bool:
        return True

    async def expected(self, connection: Connection, fields: Json) -> Quantity:
        asked = self.asked
        seconds = len(asked.input) / SPOKEN_CHARACTERS_A_SECOND / (asked.speed or 1)
        read = text_tokens(asked.input + (asked.instructions or ""))
        usage = Usage(read, math.ceil(seconds * MOST_TOKENS_A_SECOND))
        return Quantity(usage, {}, CHARACTERS, len(asked.input), "outputAudioPerMillion")


class _Rationed(BytesIO):
    """Stops a reader that would spend seconds in searching a damaged recording for a header."""

    left = 2**20

    def read(self, size: int | None = -1, /) -> bytes:
        data = super().read(size)
        self.left -= max(len(data), 32)
        if self.left < 0:
            raise EOFError
        return data


def _seconds(sound: bytes) -> int:
    """Its length or, where its format does not say, the longest that it may be."""
    from tinytag import TinyTag, TinyTagException

    try:
        if sound.startswith(webm.MAGIC):
            length = webm.seconds(sound)
        else:
            length = TinyTag.get(file_obj=_Rationed(sound), tags=False).duration
    except (TinyTagException, EOFError):
        length = None
    longest = 1 + len(sound) // LEAST_BYTES_A_SECOND
    return math.ceil(length) if length and 0 < length < 10 * longest else longest
