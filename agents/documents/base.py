"""What every reader gives."""

from collections import defaultdict

from msgspec import Struct

MOST_PLACES_NAMED = 10


class UnreadableDocument(Exception):
    pass


class Block(Struct, omit_defaults=True):
    """Running text, a heading, or the rows of a table."""

    text: str
    level: int = 0  # of a heading, from 1
    header: str = ""  # of a table

    def __str__(self) -> str:
        if self.level:
            return f"{'#' * self.level} {self.text}"
        return f"{self.header}\n{self.text}" if self.header else self.text


class Page(Struct):
    """A page of a PDF, a sheet, a slide, or the whole of any other file."""

    blocks: list[Block]
    number: int | None = None  # in a PDF
    place: str | None = None  # such as "slide 3"

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.blocks))


class Gaps:
    """What a reader of the file would see, and its text lacks."""

    def __init__(self) -> None:
        self._places: defaultdict[str, dict[str, None]] = defaultdict(dict)

    def add(self, cause: str, place: str = "") -> None:
        self._places[cause][place] = None

    def __str__(self) -> str:
        sentences = []
        for cause, found in self._places.items():
            places = list(filter(None, found))
            more = len(places) - MOST_PLACES_NAMED
            named = ", ".join(places[:MOST_PLACES_NAMED]) + f" and {more} more" * (more > 0)
            sentences.append(f"{cause}: {named}." if named else f"{cause}.")
        return " ".join(sentences)


def one_line(text: str) -> str:
    return " ".join(text.split())
