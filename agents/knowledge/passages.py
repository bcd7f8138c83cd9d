"""Cut a page into passages, each small enough to embed and to cite."""

import re
from collections.abc import Iterator

LONGEST = 1200
SHORTEST = 400

# The best place to cut comes first: before a heading, then after a paragraph or a sentence.
_CUTS = [
    re.compile(pattern) for pattern in (r"\n(?=#{1,6} )", r"\n\n", r"[.!?]\s|\u3002", r"\n", r"\s")
]


def cut(page: str) -> Iterator[str]:
    lines = (line.rstrip() for line in page.splitlines())
    text = re.sub(r"\n{3,}", "\n\n", "\n".join(lines))
    start = 0
    while start < len(text):
        end = _end(text, start)
        if passage := text[start:end].strip():
            yield passage
        start = end


def _end(text: str, start: int) -> int:
    limit = start + LONGEST
    if limit < len(text):
        for pattern in _CUTS:
            if found := list(pattern.finditer(text, start + SHORTEST, limit)):
                return found[-1].end()
    return limit
