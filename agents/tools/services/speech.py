"""Speech to text and back, on OpenAI-compatible endpoints, and what each call costs."""

from decimal import Decimal

from msgspec import Struct

from agents import audio
from agents.tools.base import ToolError
from agents.tools.services import client, kinds
from agents.tools.services.metering import ServicePurchase, metered
from agents.tools.services.models import Service
from capabilities.events import Usage
from capabilities.messages import File, Json
from llm_instances.usage.ledger import Payer
from llm_instances.wires.usage_fields import PART, PRICED, TOTAL, Fields, unknown

TRANSCRIBE_SECONDS = 300
SPEAK_SECONDS = 120
# For a budget's hold, before a recording's length is known: the leanest audio, the fastest talk.
LEAST_BYTES_A_SECOND = 2000
MOST_TOKENS_A_SECOND = 20
# Likewise for a realtime model's reading: slow talk, and its transcript.
MOST_TOKENS_A_CHARACTER = 3
# Realtime lacks these of the Speech API's voices.
_SPEECH_ONLY_VOICES = ("fable", "onyx", "nova")


class _SpeechUsage(Struct):
    seconds: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None


_FIELDS: Fields = {
    **dict.fromkeys(_SpeechUsage.__struct_fields__, PRICED),
    "type": "It says which of the counts there are.",
    "total_tokens": TOTAL,
    "input_token_details": PART,
}


class _Transcript(Struct):
    text: str
    usage: Json | None = None
    duration: float | None = None  # where Whisper's servers say it


async def transcribe(service: Service, file: File, payer: Payer, language: str = "") -> str:
    model, longest = service.option("model"), 1 + len(file.data) // LEAST_BYTES_A_SECOND
    form = {"model": model, "response_format": "json"}
    # Servers go by the suffix, and a person's own name for the file may have none.
    upload = (f"audio.{audio.SUFFIXES[file.media_type]}", file.data, file.media_type)
    tokens = longest * MOST_TOKENS_A_SECOND
    purchase = ServicePurchase(
        service, model, "", lambda: transcribing_price(service, longest, tokens, tokens)
    )
    async with metered(payer, purchase):
        transcript = await client.ask(
            service,
            _Transcript,
            "POST",
            "/audio/transcriptions",
            data=form | ({"language": language} if language else {}),
            files={"file": upload},
            seconds=TRANSCRIBE_SECONDS,
        )
        used = client.convert(service, transcript.usage or {}, _SpeechUsage)
        purchase.unknown = unknown(transcript.usage or {}, _FIELDS)
        tokens_used = used.input_tokens or 0, used.output_tokens or 0
        seconds = used.seconds or transcript.duration or 0
        cost = transcribing_price(service, seconds, *tokens_used)
        purchase.usage = Usage(*tokens_used, cost_usd=cost)
    return transcript.text.strip()


def speaking_model(service: Service) -> str:
    """At OpenAI, a realtime model stands in for none, and for one that has retired."""
    model, retirement = service.option("model"), service.retirement
    if service.is_at_openai and (not model or (retirement and retirement.has_come)):
        return kinds.REALTIME_SPEAKER
    return model or kinds.SPEAKER


async def speak(service: Service, text: str, payer: Payer, voice: str = "") -> File:
    model, voice = speaking_model(service), voice or service.option("voice")
    ask = _ask_realtime if "realtime" in model else _ask_speech_api
    sound = await ask(service, model, text, voice, payer)
    # Some servers have one format, whatever is asked for.
    if not (media_type := audio.media_type(sound)):
        raise ToolError(f"“{service}” sent no audio. An operator can check it under Services.")
    return File(media_type, f"speech.{audio.SUFFIXES[media_type]}", sound)


async def _ask_speech_api(
    service: Service, model: str, text: str, voice: str, payer: Payer
) -> bytes:
    body = {
        "model": model,
        "input": text,
        "voice": voice,
        "response_format": service.option("format"),
    }
    purchase = ServicePurchase(service, model, text, lambda: speaking_price(service, text))
    async with metered(payer, purchase):
        purchase.usage.cost_usd = purchase.most_usd()
        sent = await client.send(service, "POST", "/audio/speech", json=body, seconds=SPEAK_SECONDS)
    return sent.content


async def _ask_realtime(service: Service, model: str, text: str, voice: str, payer: Payer) -> bytes:
    from agents.tools.services import realtime_speech  # loads websockets

    if voice in _SPEECH_ONLY_VOICES:
        raise ToolError(
            f"{model} has no voice {voice}. Choose another, such as marin, in the tool's settings "
            "or under Services."
        )
    most = MOST_TOKENS_A_CHARACTER * len(text)
    prompt = len(realtime_speech.INSTRUCTIONS + text)

    def price(read: int, written: int, spoken: int) -> Decimal | None:
        counts = {"input_tokens": read, "output_tokens": written, "output_audio_tokens": spoken}
        return speaking_price(service, text, **counts)

    purchase = ServicePurchase(service, model, text, lambda: price(prompt, most, most), most)
    async with metered(payer, purchase):
        purchase.usage.cost_usd = purchase.most_usd()  # until the response says what it used
        sound, end = await realtime_speech.read_aloud(service, model, text, voice, SPEAK_SECONDS)
        if used := end.usage:
            read, written = used.input_tokens or 0, used.output_tokens or 0
            spoken = used.output_token_details and used.output_token_details.audio_tokens
            cost = price(read, written, min(spoken or written, written))
            purchase.usage = Usage(read, written, cost_usd=cost)
    if end.status != "completed":
        raise ToolError(f"“{service}” did not read it all: its response was {end.status!s:.40}.")
    return sound


def speaking_price(service: Service, text: str, **tokens: int) -> Decimal | None:
    if (price := service.option("charactersPerMillion")) is not None:
        return Decimal(str(price)) * len(text) / 10**6
    counts = tokens or {"input_characters": len(text)}
    return _list_price(service, speaking_model(service), **counts)


def transcribing_price(
    service: Service, seconds: float, audio_tokens: int, text_tokens: int
) -> Decimal | None:
    """The price by seconds or by tokens, as the model has it. A count of zero is unknown."""
    if (price := service.option("pricePerHour")) is not None:
        return Decimal(str(price)) * Decimal(str(seconds)) / 3600 if seconds or not price else None
    return _list_price(
        service,
        service.option("model"),
        audio_seconds=seconds,
        input_audio_seconds=seconds,
        input_tokens=audio_tokens,
        input_audio_tokens=audio_tokens,
        output_tokens=text_tokens,
    )


def _list_price(service: Service, model: str, **counts: float) -> Decimal | None:
    from genai_prices import Usage, calc_price  # slow to import

    try:
        found = calc_price(Usage(**counts), model, provider_api_url=service.endpoint(""))
    except LookupError:
        return None
    # Zero means that the list prices something other than what was counted.
    return found.total_price or None
