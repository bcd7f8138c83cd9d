"""The full-text index of turns under review. Words and facts, such as a tool's use, are terms."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from hashlib import blake2b
from itertools import islice
from typing import Any

from django.db import connection, transaction
from django.db.models import BooleanField, QuerySet
from django.db.models.expressions import RawSQL

from agents.admin.retelling import Retelling
from agents.knowledge.words import Vocabulary
from agents.models import SearchEntry, Turn
from capabilities.messages import File
from capabilities.verdicts import Status
from turing.core import statements
from turing.core.encryption import derived_keys

AT_ONCE = 100
MAX_TERMS = 50_000  # of one turn: PostgreSQL indexes up to 1 MB
TOOL_FAILED = "tool_failed"
_MATCHES = {
    "sqlite": "id IN (SELECT rowid FROM review_index WHERE review_index MATCH %s)",
    "postgresql": "array_to_tsvector(string_to_array(terms, ' ')) @@ %s::tsquery",
}


def fact(kind: str, value: object = "") -> str:
    """The term for a fact or, without a value, for any of its kind. No word has a colon."""
    return f"{kind}:{str(value).casefold()}"


def matching(terms: Sequence[str]) -> QuerySet[SearchEntry]:
    """The entries that have all of these terms."""
    both, either = (" ", " OR ") if connection.vendor == "sqlite" else (" & ", " | ")
    # Until `rotatekeys` has run, an entry may be under any of the keys.
    query = either.join(f"({both.join(_hashed(terms, key))})" for key in _keys())
    return SearchEntry.objects.filter(RawSQL(_MATCHES[connection.vendor], [query], BooleanField()))


def conversations_with(terms: Sequence[str]) -> QuerySet[Any, Any]:
    """The ids of the conversations in which one turn has all of these terms."""
    ids = matching(terms).values("conversation")
    # Without DISTINCT, PostgreSQL would gamble on finding a page of them among the newest.
    return ids.distinct() if connection.vendor == "postgresql" else ids


@contextmanager
def preferred() -> Iterator[None]:
    """Have PostgreSQL use the index even for a common word. It underrates reading all the terms."""
    if connection.vendor != "postgresql":
        yield
        return
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET LOCAL enable_seqscan = off; SET LOCAL jit = off")
        yield


def stale() -> QuerySet[SearchEntry]:
    return SearchEntry.objects.filter(stale=True)


def catch_up() -> int:
    """Index the turns that have changed, and return their number."""
    ids = list(stale().values_list("pk", flat=True))
    for start in range(0, len(ids), AT_ONCE):
        _index(ids[start : start + AT_ONCE])
    return len(ids)


@transaction.atomic
def _index(ids: list[int]) -> None:
    # Locked before the turns are read, so that a change meanwhile leaves its entry stale.
    locked = stale().filter(pk__in=ids).select_for_update().order_by("pk")
    entries = dict(locked.values_list("turn", "pk"))
    vocabulary, key = Vocabulary(), _keys()[0]
    for turn in Turn.objects.filter(pk__in=entries).select_related("feedback"):
        retelling = Retelling(turn)
        found = dict.fromkeys([*_facts(retelling), *vocabulary.terms("\n".join(_texts(retelling)))])
        terms = " ".join(_hashed(islice(found, MAX_TERMS), key))
        statements.update(SearchEntry, entries[turn.pk], terms=terms, stale=turn.is_running)


def _texts(retelling: Retelling) -> Iterator[str]:
    yield retelling.said.text
    yield from (part.name for part in retelling.said.parts if isinstance(part, File))
    yield from (part.text for part in retelling.texts)
    yield retelling.reply.get("text", "")  # with what was said before a failure
    yield (retelling.reply.get("error") or {}).get("detail", "")
    if feedback := getattr(retelling.turn, "feedback", None):
        yield feedback.comment
    # Last, as these can be long enough to meet the limit on terms.
    for call in retelling.calls.values():
        yield from _values_in(call.arguments)
    yield from (result.text for result in retelling.results)


def _values_in(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _values_in(each)
    elif value is not None:
        yield str(value)


def _facts(retelling: Retelling) -> Iterator[str]:
    turn, calls = retelling.turn, retelling.calls.values()
    facts: dict[str, list[Any]] = {
        "rating": [turn.feedback.rating] if hasattr(turn, "feedback") else [],
        "revision": [turn.revision] if turn.revision else [],
        "tool": [name for call in calls for name in (call.name, call.function) if name],
        "error": list(_errors(retelling)),
        "dropped": [each["key"] for each in retelling.verdicts if each["status"] == Status.DROPPED],
    }
    for kind, values in facts.items():
        if values:
            yield from (fact(kind, value) for value in ("", *values))


def _errors(retelling: Retelling) -> Iterator[str]:
    if retelling.turn.state == Turn.Status.FAILED:
        yield (retelling.reply.get("error") or {}).get("code", "interrupted")
    if any(result.is_error and not retelling.is_declined(result) for result in retelling.results):
        yield TOOL_FAILED


def _keys() -> list[bytes]:
    return derived_keys("review index")


def _hashed(terms: Iterable[str], key: bytes) -> Iterator[str]:
    # So that nobody's text becomes query syntax, and the index gives no encrypted text away.
    for term in terms:
        yield blake2b(term.encode(errors="replace"), digest_size=5, key=key).hexdigest()
