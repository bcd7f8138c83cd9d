"""Files that a model made, as Markdown in the text of a gateway's reply."""

import re
from base64 import b64encode

from capabilities.messages import File

_INLINE_FILE = re.compile(r"\n\n!?\[([^\]\n]*)\]\(data:[^;\s]*;base64,[A-Za-z0-9+/=]*\)\n\n")


def as_link(file: File) -> str:
    """A reply has no block for a file, so it goes as Markdown."""
    name = re.sub(r"[\[\]\n]", " ", file.name or file.media_type)
    data = f"data:{file.media_type};base64,{b64encode(file.data).decode()}"
    link = f"[{name}]({file.url if file.url and not file.data else data})"
    return f"\n\n!{link}\n\n" if file.is_image else f"\n\n{link}\n\n"


def without_files(text: str) -> str:
    """As text, a file's bytes would fill the model's context and tell it nothing."""
    return _INLINE_FILE.sub(r"\n\n[You made the file '\1'.]\n\n", text)
