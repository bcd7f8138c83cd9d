"""OpenAI's diffs, whose hunks are placed by their text and have no line numbers."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from agents.tools.base import ToolError

END_OF_FILE, END_OF_PATCH = "*** End of File", "*** End Patch"


@dataclass
class _Hunk:
    after: list[str] = field(default_factory=list)  # lines that stand somewhere above it
    lines: list[str] = field(default_factory=list)  # each with its " ", "-" or "+"
    at_end: bool = False


def created(diff: str) -> str:
    lines = _lines(diff)
    if wrong := [line for line in lines if line[:1] not in ("+", "")]:
        raise ToolError(f"Each line of a new file starts with +, unlike: {wrong[0][:200]}")
    return "".join(f"{line[1:]}\n" for line in lines)


def updated(text: str, diff: str) -> str:
    """The text with every hunk applied. Raises `ToolError` if one has no place in it."""
    ending = "\r\n" if "\r\n" in text else "\n"
    old = text.removesuffix(ending).split(ending) if text else []
    new: list[str] = []
    done = 0
    for hunk in _hunks(diff):
        at = _place(hunk, old, done)
        new += old[done:at]
        for line in hunk.lines:
            if line[0] != "-":
                new.append(line[1:] if line[0] == "+" else old[at])
            at += line[0] != "+"
        done = at
    new += old[done:]
    return ending.join(new) + (ending if new and (text.endswith(ending) or not text) else "")


def _lines(diff: str) -> list[str]:
    lines = diff.replace("\r\n", "\n").removesuffix("\n").split("\n") if diff else []
    return lines[:-1] if lines[-1:] == [END_OF_PATCH] else lines


def _hunks(diff: str) -> Iterator[_Hunk]:
    hunk = _Hunk()
    for line in _lines(diff):
        if line.startswith("@@"):
            if hunk.lines:
                yield hunk
                hunk = _Hunk()
            hunk.after += filter(None, [line[2:].strip()])
        elif line == END_OF_FILE:
            hunk.at_end = True
        elif line[:1] in (" ", "-", "+", ""):
            hunk.lines.append(line or " ")
        else:
            raise ToolError(f"A diff's lines start with @@, a space, - or +, unlike: {line[:200]}")
    if not hunk.lines:
        raise ToolError("The diff ends without a change.")
    yield hunk


def _place(hunk: _Hunk, lines: list[str], start: int) -> int:
    """The index of the first line that a hunk covers."""
    below = start
    for heading in hunk.after:
        # A heading is only a hint: it may be the one of the hunk before, or a range of lines.
        if (found := _find([heading], lines, below)) is not None:
            start, below = found, found + 1
    if not (expected := [line[1:] for line in hunk.lines if line[0] != "+"]):
        return below if below > start and not hunk.at_end else len(lines)
    if hunk.at_end:
        start = max(start, len(lines) - len(expected))
    if (found := _find(expected, lines, start)) is None:
        quoted = "\n".join(expected)[:1000]
        raise ToolError(f"Nothing was changed, because the file lacks these lines:\n{quoted}")
    return found


def _find(wanted: list[str], lines: list[str], start: int) -> int | None:
    """Where the lines first stand: exactly or, failing that, but for white space."""
    for tidy in (str, str.rstrip, str.strip):
        text = "\n".join(["", *map(tidy, lines[start:]), ""])
        if (at := text.find("\n".join(["", *map(tidy, wanted), ""]))) >= 0:
            return start + text.count("\n", 0, at)
    return None
