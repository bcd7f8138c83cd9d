"""Two texts as lines to draw, with the words that differ marked."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

# Matching takes quadratic time, so longer passages are compared by line alone.
MOST_WORDS = 2000
_WORD = re.compile(r"\s+|\S+")


class Passage(NamedTuple):
    kind: str  # same, removed, added or skipped
    parts: list[tuple[str, bool]]  # each with whether it is marked


def passages(old: str, new: str) -> Iterator[Passage]:
    before, after = old.splitlines(), new.splitlines()
    for number, group in enumerate(SequenceMatcher(None, before, after).get_grouped_opcodes()):
        if number:
            yield Passage("skipped", [("⋯", False)])
        for change, i1, i2, j1, j2 in group:
            was, now = "\n".join(before[i1:i2]), "\n".join(after[j1:j2])
            if change == "equal":
                yield Passage("same", [(now, False)])
                continue
            removed, added = _marked(was, now)
            if i2 > i1:
                yield Passage("removed", removed)
            if j2 > j1:
                yield Passage("added", added)


def _marked(old: str, new: str) -> tuple[list[tuple[str, bool]], list[tuple[str, bool]]]:
    before, after = _WORD.findall(old), _WORD.findall(new)
    if not (before and after) or len(before) + len(after) > MOST_WORDS:
        return [(old, False)], [(new, False)]
    steps = SequenceMatcher(None, before, after).get_opcodes()
    return (
        [("".join(before[i1:i2]), change != "equal") for change, i1, i2, _, _ in steps],
        [("".join(after[j1:j2]), change != "equal") for change, _, _, j1, j2 in steps],
    )
