"""BM25 over a bounded set of candidates: alike on both databases, and quick for common words."""

import heapq
import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate, pairwise
from uuid import UUID

from agents.knowledge.fulltext import passages_with
from agents.knowledge.models import KnowledgeBase, Passage, Term
from agents.knowledge.words import terms_asked

MOST_TERMS = 16  # a question's rarest
MOST_POSTINGS = 10_000
CANDIDATES = 300
SATURATION, LENGTH_WEIGHT = 1.2, 0.75
# Words that stand together in the question, as in “E-1042”, count more where they do so again.
NEIGHBOUR_WEIGHT = 0.5


def by_words(
    base: KnowledgeBase,
    question: str,
    limit: int,
    count: int,
    words: int,
    hidden: Sequence[UUID] = (),
) -> list[int]:
    """The ids of the best passages, best first. The base has `count` passages and `words` words."""
    asked = terms_asked(question)
    known = Term.objects.filter(base=base, text__in=set(asked)).order_by("passage_count", "text")
    terms = list(known[:MOST_TERMS])
    if not (terms and words):
        return []
    rarity = {term.pk: math.log((count + 1) / min(term.passage_count, count)) for term in terms}
    ids = {term.text: term.pk for term in terms}
    singles = [(f" {pk} ", weight) for pk, weight in rarity.items()]
    neighbours = [
        (f" {ids[a]} {ids[b]} ", NEIGHBOUR_WEIGHT * min(rarity[ids[a]], rarity[ids[b]]))
        for a, b in dict.fromkeys(pairwise(asked))
        if a in ids and b in ids
    ]
    wanted = singles + neighbours

    def score(passage: tuple[int, str]) -> tuple[float, int]:
        pk, held = passage[0], f" {passage[1]} "
        length = (held.count(" ") - 1) * count / words
        damping = SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * length)
        found = ((held.count(needle), weight) for needle, weight in wanted)
        return sum(weight * times / (times + damping) for times, weight in found), -pk

    passages = Passage.objects.filter(pk__in=_candidates(terms, rarity))
    if hidden:
        passages = passages.exclude(document__in=hidden)
    return [pk for pk, _ in heapq.nlargest(limit, passages.values_list("pk", "terms"), key=score)]


def _candidates(terms: list[Term], rarity: dict[int, float]) -> set[int]:
    """Choose the passages to score: all with a rare term, and common terms only beside others."""
    read = bisect_right(list(accumulate(term.passage_count for term in terms)), MOST_POSTINGS)
    worth = _worth(terms[:read], rarity)
    found = set(heapq.nlargest(CANDIDATES, sorted(worth), key=worth.__getitem__))
    ids = [term.pk for term in terms]
    if read < len(ids):
        # The rarest that were not read, and then fewer of them until enough passages hold them.
        for size in sorted({min(len(ids) - read, size) for size in (5, 3, 2, 1)}, reverse=True):
            if size == 1 and len(found) >= CANDIDATES:
                break
            found.update(together := passages_with(ids[read : read + size], CANDIDATES // 2))
            if len(together) >= CANDIDATES // 2:
                break
        if len(worth) > CANDIDATES:
            found.update(passages_with(ids[: read + 3], CANDIDATES // 2))
    return found


def _worth(terms: list[Term], rarity: dict[int, float]) -> dict[int, float]:
    """The summed rarity of these terms, rarest first, in the passages that may be candidates.

    PostgreSQL visits the table for each passage that it returns. So once there are enough with a
    rarer term, those that hold a commoner one alone are left in the index.
    """
    worth: defaultdict[int, float] = defaultdict(float)
    for term in terms:
        found = set(passages_with([term.pk], CANDIDATES + 1) if len(worth) <= CANDIDATES else ())
        others = [other.pk for other in terms if other is not term]
        if others and len(found) < term.passage_count:
            found.update(passages_with([term.pk], MOST_POSTINGS, any_of=others))
        for pk in found:
            worth[pk] += rarity[term.pk]
    return worth
