"""Files that a model made, as Markdown in the text of a gateway's reply."""

import re

from capabilities.messages import File
from llm_instances.wires.chat_shapes import file_url

_INLINE_FILE = re.compile(r"\n\n!?\[([^\]\n]*)\]\(data:[^;\s]*;base64,[A-Za-z0-9+/=]*\)\n\n")


def as_link(file: File) -> str:
    """A reply has no block for a file, so it goes as Markdown."""
    name = re.sub(r"[\[\]\n]", " ", file.name or file.media_type)
    link = f"[{name}]({file_url(file)})"
    return f"\n\n!{link}\n\n" if file.is_image else f"\n\n{link}\n\n"


def without_files(text: str) -> str:
    """As text, a file's bytes would fill the model's context and tell it nothing."""
    if "](data:" not in text:
        return text
    return _INLINE_FILE.sub(r"\n\n[You made the file '\1'.]\n\n", text)
