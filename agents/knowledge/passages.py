"""Cut a document's pages into passages that are small enough to embed, and make sense alone."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field

from agents.documents.base import Block, Page

# In characters. Only a very wide table's header takes a passage past the longest.
LONGEST = 1200
SHORTEST = 400
LONGEST_HEADING = 100
LONGEST_HEADER = 2000

# The best place to cut comes first: before a heading, then after a paragraph, a row or a sentence.
_HEADING, _PARAGRAPH, _SENTENCE, _LINE, _WORD = map(
    re.compile, (r"\n(?=#{1,6} )", r"\n\n", r"[.!?]\s|\u3002", r"\n", r"\s")
)
_IN_TEXT = (_HEADING, _PARAGRAPH, _SENTENCE, _LINE, _WORD)
_IN_TABLE = (_HEADING, _PARAGRAPH, _LINE, _SENTENCE, _WORD)


@dataclass
class _Stretch:
    """From `start` on, a passage opens with `context`."""

    start: int
    context: str
    is_table: bool = False


@dataclass
class Cutter:
    """It takes the pages in order, since a section runs on from one to the next."""

    _path: list[Block] = field(default_factory=list)

    def cut(self, page: Page) -> Iterator[str]:
        if page.place:  # a sheet or a slide stands alone
            self._path = []
        text, stretches = self._join(page.blocks)
        starts = [stretch.start for stretch in stretches]
        start = 0
        while start < len(text):
            context = stretches[bisect_right(starts, start) - 1].context
            room = max(LONGEST - len(context), SHORTEST)
            end = start + room
            if end < len(text):
                is_table = stretches[bisect_right(starts, end) - 1].is_table
                end = _end(text, start + room // 3, end, _IN_TABLE if is_table else _IN_TEXT)
            if passage := text[start:end].strip():
                yield context + passage
            start = end

    def _join(self, blocks: list[Block]) -> tuple[str, list[_Stretch]]:
        pieces, stretches, length = [], [], 0
        for block in blocks:
            if not (text := _tidy(str(block))):
                continue
            if block.level:
                self._path = [above for above in self._path if above.level < block.level]
            headings = "".join(f"{above}\n" for above in self._path)
            stretches.append(_Stretch(length, headings and f"{headings}\n"))
            if block.level:
                self._path.append(Block(block.text[:LONGEST_HEADING], block.level))
            elif header := _tidy(block.header):
                context = f"{stretches[-1].context}{header[:LONGEST_HEADER]}\n"
                stretches.append(_Stretch(length + len(header), context, is_table=True))
            pieces.append(f"{text}\n\n")
            length += len(pieces[-1])
        return "".join(pieces).rstrip(), stretches


def _tidy(text: str) -> str:
    lines = (line.rstrip() for line in text.splitlines())
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip("\n")


def _end(text: str, earliest: int, latest: int, cuts: tuple[re.Pattern[str], ...]) -> int:
    for pattern in cuts:
        if found := list(pattern.finditer(text, earliest, latest)):
            return found[-1].end()
    return latest
