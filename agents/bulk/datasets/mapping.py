"""Which columns are the input and the expected answer, until a person says otherwise."""

from collections.abc import Sequence

from agents.bulk.datasets.templating import folded, placeholder

CHAT = "messages"
EXPECTED = "expected"
# A chat that goes before the filled template.
EARLIER = "earlier turns"

# Best first.
_INPUTS = (CHAT, "input", "question", "prompt", "query", "instruction", "message", "text")
_ANSWERS = (
    *(EXPECTED, "expected output", "expected answer", "ideal", "ground truth", "reference"),
    *("answer", "target", "label", "output", "completion", "response"),
)
_BACKGROUND = ("instruction", "context")
_NUMBERING = ("id", "#", "no", "no.", "nr", "number", "row", "index", "column a")
_USUAL = frozenset((*_INPUTS, *_ANSWERS))


def is_usual(name: str) -> bool:
    """Whether datasets commonly have a column of this name."""
    return _plain(name) in _USUAL


def default_expected(columns: Sequence[str]) -> str:
    return next(iter(_named(_ANSWERS, columns)), "") if len(columns) > 1 else ""


def default_template(columns: Sequence[str], expected: str) -> str:
    free = [column for column in columns if folded(column) != folded(expected)] or columns
    worded = [column for column in free if _plain(column) not in _NUMBERING]
    main = (_named(_INPUTS, free) or worded or free)[0]
    before = [] if _plain(main) == CHAT else _named(_BACKGROUND, free)
    return "\n\n".join(map(placeholder, dict.fromkeys([*before, main])))


def is_guess(columns: Sequence[str]) -> bool:
    """Whether the default template goes by the order of the columns alone."""
    return len(columns) > 1 and not _named(_INPUTS, columns)


def _named(names: Sequence[str], columns: Sequence[str]) -> list[str]:
    return [column for name in names for column in columns if _plain(column) == name]


def _plain(name: str) -> str:
    return folded(name.replace("_", " ").replace("-", " "))
