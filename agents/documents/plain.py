"""The headings and tables of Markdown and CSV. Other text is one block."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from io import StringIO
from itertools import islice

from agents.documents import tables
from agents.documents.base import Block, one_line

_FRONT_MATTER = re.compile(r"---\n[\w-]+:.*?\n---\n", re.DOTALL)
_SEPARATOR_LINE = re.compile(r"\Asep=.\n")


def read(media_type: str, text: str) -> list[Block]:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if media_type == "text/markdown":
        return list(_markdown(text))
    if media_type in ("text/csv", "text/tab-separated-values"):
        with suppress(csv.Error):  # after a quote that never closes, it is still text
            return _delimited(_SEPARATOR_LINE.sub("", text))
    return [Block(text)]


def _markdown(text: str) -> Iterator[Block]:
    from markdown_it import MarkdownIt  # large, and seldom needed

    if front := _FRONT_MATTER.match(text):
        yield Block(front[0])
        text = text[front.end() :]
    lines, done = text.split("\n"), 0
    tokens = MarkdownIt().enable("table").disable("inline").parse(text)
    for at, token in enumerate(tokens):
        is_heading = token.type == "heading_open" and not token.level
        if token.map and (is_heading or token.type == "table_open"):
            start, end = token.map
            yield Block("\n".join(lines[done:start]))
            if is_heading:
                yield Block(one_line(tokens[at + 1].content), level=int(token.tag[1]))
            else:
                header = "\n".join(lines[start : start + 2])
                yield Block("\n".join(lines[start + 2 : end]), header=header)
            done = end
    yield Block("\n".join(lines[done:]))


def _delimited(text: str) -> list[Block]:
    def rows(separator: str) -> Iterator[list[str]]:
        return csv.reader(StringIO(text), delimiter=separator, skipinitialspace=True)

    def fit(separator: str) -> tuple[int, int]:
        """How many of the first rows it splits alike, and into how many cells."""
        widths = Counter(len(row) for row in islice(rows(separator), 100) if len(row) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    return list(tables.blocks(rows(max("\t;,|", key=fit))))
