"""The conversation in no vendor's words.

Turns are stored in this form, so a field may be added but never renamed or removed.
"""

from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

Json = dict[str, Any]

# The text of a file that redaction has emptied.
WITHHELD = "[This file has no text, and its content is not shown.]"


class Record(Struct, omit_defaults=True, rename="camel"):
    pass


class Source(Record):
    """A page or passage that a tool found."""

    url: str = ""
    title: str = ""
    text: str = ""
    number: int = 0  # that the model was told to cite it by, if any


class Tab(Record):
    """One of a browser's tabs, as a call left it."""

    id: str
    url: str = ""
    title: str = ""
    is_active: bool = False
    is_new: bool = False  # the call opened it


class Citation(Record, tag="citation", omit_defaults=False):
    """A source for `text[start:end]` of the reply, counted in code points."""

    url: str = ""
    title: str = ""
    quote: str = ""
    start: int | None = None
    end: int | None = None
    page: int | None = None
    number: int | None = None  # of its source, in the reply's marks and its list of sources

    def shifted(self, by: int) -> "Citation":
        """A copy whose span starts and ends `by` code points later."""
        start, end = (None if edge is None else edge + by for edge in (self.start, self.end))
        return replace(self, start=start, end=end)


class Text(Record, tag="text"):
    text: str
    is_system: bool = False  # a system message that stands at this place in a user's message


class Reasoning(Record, tag="reasoning"):
    text: str


class File(Record, tag="file"):
    media_type: str
    name: str = ""
    data: bytes = b""
    url: str = ""  # instead of data, for the provider to fetch
    text: str = ""  # a document's extracted text, for models that cannot read the file
    id: str = ""  # set once Turing has stored it
    warning: str = ""  # what `text` lacks
    upload_id: str = ""  # in place of all else: a copy that the provider's code can open
    detail: str = ""  # how closely an image is looked at: "low", "high" or "original"

    @property
    def is_image(self) -> bool:
        return self.media_type.startswith("image/")

    @property
    def input_key(self) -> str:
        """The key of the verdict on its kind of input."""
        family, _, subtype = self.media_type.partition("/")
        kind = family if family in ("image", "audio") else "file"
        return "pdf-input" if subtype == "pdf" else f"{kind}-input"


class ToolCall(Record, tag="tool_call"):
    id: str
    name: str
    arguments: Json = {}
    # The abstract function of a native tool, such as "web_search". Empty for a declared function.
    function: str = ""
    by_provider: bool = False
    # What the model wrote, when that was not a JSON object.
    unparsed: str = ""
    # Why the provider wants a person to approve this call.
    caution: str = ""
    # Which tool had the name when the call began to wait. An approval holds for no other.
    held_for: str = ""


class ToolResult(Record, tag="tool_result"):
    call_id: str
    name: str
    text: str = ""
    files: list[File] = []
    sources: list[Source] = []
    is_error: bool = False
    by_provider: bool = False
    # For the loop's guards: strangers wrote it; it is a search that found nothing (None if it is
    # no search); and what the model, but no client, is told after it.
    untrusted: bool = False
    empty: bool | None = None
    note: str = ""
    error_code: str = ""  # for a failure that a client's dialect has a word for
    found_tools: list[str] = []  # by a tool search
    tabs: list[Tab] = []


class Approval(Record, tag="approval"):
    """A person's answer about a call that the provider is waiting to run."""

    call_id: str
    approved: bool


Part = Text | Reasoning | File | ToolCall | ToolResult | Approval


class Echo(Record):
    """What a provider needs back unchanged: signatures, encrypted reasoning, server tool blocks."""

    origin: str  # `Target.origin` of its maker; no other provider is ever sent it
    items: list[Any] = []
    extra: Json = {}
    masked: bool = False  # its maker saw placeholders in place of personal data


class Message(Record):
    """One message. A "tool" message answers the calls of the "assistant" one before it."""

    role: Literal["user", "assistant", "tool", "system"]  # only `history.adapt` makes the last
    parts: list[Part]
    echo: Echo | None = None

    @property
    def text(self) -> str:
        return "".join([part.text for part in self.parts if isinstance(part, Text)])

    @property
    def answer(self) -> str:
        """The last stretch of text, without what was said before a provider's tool ran."""
        return next((part.text for part in self.parts[::-1] if isinstance(part, Text)), "")

    @property
    def reasoning(self) -> str:
        return "".join([part.text for part in self.parts if isinstance(part, Reasoning)])

    @property
    def calls(self) -> list[ToolCall]:
        """The calls that wait for an answer from our side."""
        return [
            part
            for part in self.parts
            if type(part) is ToolCall and (part.caution or not part.by_provider)
        ]


class ToolSpec(Struct, frozen=True, omit_defaults=True):
    """A function that the model may call."""

    name: str
    description: str
    parameters: Json
    deferred: bool = False  # left for the provider's tool search to find, if that fires
    strict: bool = False  # whether the model is held to `parameters`
    output_schema: Json | None = None
    grammar: Json | None = None  # set for a tool that takes free text, and empty if any will do
