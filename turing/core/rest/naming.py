"""Python's names, as the API spells them, and names that it does not know."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches

from django.http import QueryDict

from turing.core.problems import invalid


def camel(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.capitalize() for word in rest)


def closest_match(name: str, known: Iterable[str], cutoff: float = 0.8) -> str:
    """The known name of which this looks like a misspelling, or ""."""
    by_lower = {candidate.lower(): candidate for candidate in known}
    close = get_close_matches(name[:100].lower(), by_lower, n=1, cutoff=cutoff)
    return by_lower[close[0]] if close else ""


def refuse_unknown(sent: QueryDict, known: Collection[str] = ()) -> None:
    """Raise a 400 for a parameter that is unknown, empty or repeated."""
    for name, values in sent.lists():
        if name not in known:
            hint = closest_match(name, known)
            fix = f"Did you mean {hint}?" if hint else f"This takes {', '.join(known) or 'none'}."
            raise invalid({name[:100]: [f"There is no such parameter. {fix}"]})
        if len(values) > 1:
            raise invalid({name: ["Give it only once."]})
        if not values[0].strip():
            raise invalid({name: ["It is empty. Give it a value, or leave it out."]})
