"""Keep personal data from a base's embedder, while an agent that redacts searches the base."""

from collections.abc import Callable
from functools import partial
from itertools import chain

from agents.chat.guards.placeholders import Placeholders
from agents.knowledge.models import KnowledgeBase
from agents.revisions.uses import published


def mask_for(base: KnowledgeBase) -> Callable[[str], str] | None:
    """Masks what any of the base's agents would, as a draft or live. None if none redacts."""
    drafts = base.agents.filter(redact=True).values_list("redact_terms", flat=True)
    live = published().filter(names__has_key=str(base.pk)).values_list("value", flat=True)
    terms = [*drafts, *(value["redact_terms"] for value in live if value["redact"])]
    if not terms:
        return None
    return partial(Placeholders(sorted(set(chain(*terms)))).mask, scope=str(base.pk))
