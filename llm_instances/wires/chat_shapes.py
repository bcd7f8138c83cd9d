"""The parts of a message that several protocols write alike."""

import re

import msgspec
from pybase64 import b64encode_as_string

from capabilities.messages import File, Json, ToolCall, ToolResult, ToolSpec

_INLINE_FILE = re.compile(r"\n\n!?\[([^\]\n]*)\]\(data:[^;\s]*;base64,[A-Za-z0-9+/=]*\)\n\n")

# By media type.
AUDIO_FORMATS = {"audio/wav": "wav", "audio/x-wav": "wav", "audio/mpeg": "mp3", "audio/mp3": "mp3"}


def declaration(tool: ToolSpec) -> Json:
    if tool.grammar is not None:
        shape = {"type": "grammar", "grammar": tool.grammar} if tool.grammar else {"type": "text"}
        custom = {"name": tool.name, "description": tool.description, "format": shape}
        return {"type": "custom", "custom": custom}
    function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {
        "type": "function",
        "function": function | {"strict": True} if tool.strict else function,
    }


def audio_part(file: File) -> Json:
    sound = {"data": b64encode_as_string(file.data), "format": AUDIO_FORMATS[file.media_type]}
    return {"type": "input_audio", "input_audio": sound}


def result_text(result: ToolResult) -> str:
    """A result for a protocol that has no place for its sources, nor a flag for failure."""
    text = result.text
    if result.is_error and not text.lower().startswith("error"):
        text = f"Error: {text}"
    if not result.sources:
        return text
    sources = [
        "\n".join(fields)
        for source in result.sources
        if any(field not in text for field in (source.url, source.text))
        and (fields := list(filter(None, (source.title, source.url, source.text))))
    ]
    return "\n\n".join(filter(None, (text, *sources)))


def code_of(call: ToolCall) -> str:
    """What a provider ran. Claude also runs shell commands, and edits files."""
    match call.arguments:
        case {"code": str(code)}:
            return code
        case {"command": str(command)} if "path" not in call.arguments:
            return command
    return msgspec.json.encode(call.arguments).decode()


def file_url(file: File) -> str:
    if not file.data:
        return file.url
    return f"data:{file.media_type};base64,{b64encode_as_string(file.data)}"


def given(**fields: object) -> Json:
    """The fields that are set. Zero is a value."""
    return {name: value for name, value in fields.items() if value is not None}


def as_link(file: File) -> str:
    """A file as a Markdown link, since a reply has no block for files."""
    name = re.sub(r"[\[\]\n]", " ", file.name or file.media_type)
    link = f"[{name}]({file_url(file)})"
    return f"\n\n!{link}\n\n" if file.is_image else f"\n\n{link}\n\n"


def without_files(text: str) -> str:
    """Replace the links of `as_link` by a short note, so they do not fill the context."""
    if "](data:" not in text:
        return text
    return _INLINE_FILE.sub(r"\n\n[You made the file '\1'.]\n\n", text)
