"""What every reader takes, gives and raises."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from django.core.exceptions import ValidationError

from agents.bulk.datasets.limits import MAX_NAME_LENGTH

# Where it is in the file, counted from 1, and its cells.
Line = tuple[int, list[str]]


@dataclass(frozen=True)
class Options:
    """Each settles what a file may leave open."""

    encoding: str = ""
    separator: str = ""
    header_row: int | None = None  # 0 if there is none
    sheet: str = ""


@dataclass
class Table:
    """`columns` and `notes` may grow until `lines` is used up. A short line ends in empty cells."""

    unit: str  # what a line is called: "Line" or "Row"
    lines: Iterable[Line] = ()
    columns: list[str] = field(default_factory=list)  # "" for one without a name
    notes: list[str] = field(default_factory=list)


class UnreadableFile(ValidationError):
    """`option` is the input that has to change."""

    def __init__(self, message: str, option: str = "file") -> None:
        super().__init__({option: [message]})
        self.cause, self.option = message, option


def excerpt(text: str) -> str:
    short = "".join(c if c.isprintable() else " " for c in text.strip()[:61])
    return f"“{short[:60]}…”" if len(short) > 60 else f"“{short}”"


def column_name(text: str, where: str) -> str:
    """Without odd spaces, and without the braces that a template could not name."""
    name = " ".join(text.replace("\ufeff", "").replace("\u200b", "").split())
    if len(name) > MAX_NAME_LENGTH:
        raise UnreadableFile(
            f"{where} names a column {excerpt(name)}, which is over {MAX_NAME_LENGTH} characters."
        )
    return name.replace("{", "(").replace("}", ")")


def letter(position: int) -> str:
    """A column as spreadsheets call it: 0 is A."""
    higher, last = divmod(position, 26)
    return (letter(higher - 1) if higher else "") + chr(ord("A") + last)
