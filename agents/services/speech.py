"""Speech to text and back, on OpenAI-compatible endpoints."""

from msgspec import Struct

from agents import audio
from agents.services import client
from agents.services.models import Service
from agents.tools.base import ToolError
from capabilities.messages import File

TRANSCRIBE_SECONDS = 300
SPEAK_SECONDS = 120


class _Transcript(Struct):
    text: str


async def transcribe(service: Service, file: File, language: str = "") -> str:
    form = {"model": service.option("model"), "response_format": "json"}
    # Servers go by the suffix, and a person's own name for the file may have none.
    upload = (f"audio.{audio.SUFFIXES[file.media_type]}", file.data, file.media_type)
    transcript = await client.ask(
        service,
        _Transcript,
        "POST",
        "/audio/transcriptions",
        data=form | ({"language": language} if language else {}),
        files={"file": upload},
        seconds=TRANSCRIBE_SECONDS,
    )
    return transcript.text.strip()


async def speak(service: Service, text: str, voice: str = "") -> File:
    body = {
        "model": service.option("model"),
        "input": text,
        "voice": voice or service.option("voice"),
        "response_format": service.option("format"),
    }
    reply = await client.send(service, "POST", "/audio/speech", json=body, seconds=SPEAK_SECONDS)
    # Some servers have one format, whatever is asked for.
    if not (media_type := audio.media_type(reply.content)):
        raise ToolError(f"“{service}” sent no audio. An operator can check it under Services.")
    return File(media_type, f"speech.{audio.SUFFIXES[media_type]}", reply.content)
