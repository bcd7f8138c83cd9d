"""The content that clients of Chat Completions and of Responses spell alike."""

from abc import ABC, abstractmethod
from dataclasses import replace
from mimetypes import guess_type
from urllib.parse import unquote_to_bytes

import msgspec

from capabilities.messages import File, Json, Text, ToolCall
from llm_instances.wires.dialect import BadRequest, Prompt, RequestedFeatures
from llm_instances.wires.fields import blocks, optional, required, verbatim
from llm_instances.wires.prompts import PDF, PromptBuilder, from_base64, image_type
from llm_instances.wires.tracking import consume

# What both dialects take a field to be when it is left out.
DEFAULTS = {
    "detail": ("auto",),
    **dict.fromkeys(("strict", "defer_loading", "async", "background", "exclude"), (False,)),
    "top_logprobs": (0,),
}

_object = msgspec.json.Decoder(Json).decode


class OpenAiPromptBuilder(PromptBuilder, ABC):
    @abstractmethod
    def part(self, block: Json, where: str) -> Text | File | None: ...

    def parts(self, holder: Json, name: str, where: str) -> list[Text | File]:
        if isinstance(text := holder.get(name), str):
            consume(holder, name)
            return [Text(text)] if text else []
        return [
            part
            for index, block in enumerate(blocks(holder, name, where))
            if (part := self.part(block, f"{where}{name}.{index}."))
        ]

    def message(self, role: str, parts: list[Text | File]) -> None:
        if role == "user":
            self.user(parts)
        elif role == "assistant":
            for part in parts:
                self.assistant(part)
        else:
            for part in parts:
                if isinstance(part, Text):
                    self.instruct(part.text)
                else:
                    self.lose("system_file")

    def readable(self, file: File, name: str) -> Text | File:
        """The file, if it is of a kind that some wire carries."""
        is_media = file.is_image or file.media_type.startswith(("audio/", "video/"))
        return file if file.text or is_media or file.media_type == PDF else self.hidden(name)

    def image(self, url: str, holder: Json, name: str, field: str) -> Text | File:
        """The file at an image's URL, with the detail that `holder` asks for."""
        file = image_at(url, field)
        if file.is_image and holder.get("detail") in ("low", "high", "original"):
            file.detail = required(holder, "detail", str)
        return self.readable(file, name)

    def audio(self, block: Json, where: str) -> File:
        sound, where = required(block, "input_audio", dict, where), f"{where}input_audio."
        kind = required(sound, "format", str, where).lower()
        data = file_from(required(sound, "data", str, where), "", f"{where}data").data
        return File(f"audio/{'mpeg' if kind == 'mp3' else kind}", data=data)

    def hidden(self, name: str, block: Json | None = None) -> Text:
        self.lose_whole(block or {}, name)
        return Text("[An attachment is not shown to you.]")

    def prompt(self, if_empty: str) -> Prompt:
        labels = verbatim(self.body, "metadata") or {}
        cache_key = optional(self.body, "prompt_cache_key", str) or ""
        return replace(super().prompt(if_empty), labels=labels, cache_key=cache_key)

    def account_for(self, features: RequestedFeatures) -> None:
        self.cache_marker(self.body, "")
        consume(self.body, "prompt_cache_key")
        # It pads a stream's events, and changes no answer.
        consume(optional(self.body, "stream_options", dict) or {}, "include_obfuscation")
        if any(tool.grammar for tool in features.tools):
            self.essential.add("tool_grammar")  # so a route prefers a model that keeps to it
        super().account_for(features)


def written_call(call_id: str, name: str, arguments: str) -> ToolCall:
    try:
        return ToolCall(call_id, name, _object(arguments.strip() or "{}"))
    except ValueError:
        # A model may write anything, and its client is right to send that back.
        return ToolCall(call_id, name, unparsed=arguments)


def image_at(url: str, field: str) -> File:
    """An image by its address, or any file by its data URL. `field` is its path, for errors."""
    return file_from(url, "", field) if url.startswith("data:") else File(image_type(url), url=url)


def file_from(data: str, name: str, field: str) -> File:
    """A file from a data URL, or from bare base64 and its name."""
    head, content = ";base64", data
    if data.startswith("data:"):
        head, _, content = data.partition(",")
    try:
        raw = from_base64(content) if head.endswith(";base64") else unquote_to_bytes(content)
    except ValueError:
        raw = b""
    if not raw:
        raise BadRequest(f"{field}: expected a data URL with base64 content.")
    media_type = file_type(data, name)
    if media_type.startswith("text/") or media_type == "application/json":
        return File(media_type, name, text=raw.decode(errors="replace"))
    return File(media_type, name, raw)


def input_kind_at(url: object) -> str:
    """The input that an image's URL holds. Clients put PDFs there too."""
    return "pdf" if isinstance(url, str) and url[:20].lower() == f"data:{PDF}" else "image"


def file_type(data: str, name: str) -> str:
    head = data[5:200].partition(",")[0] if data.startswith("data:") else ""
    return head.partition(";")[0].lower() or guess_type(name)[0] or PDF
