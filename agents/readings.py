"""The audit log's record of who read someone else's conversation."""

from collections.abc import Iterable
from typing import Any

from django.contrib.auth.models import User

from agents.models import Conversation
from agents.models.reviewable import under_review
from turing.core import audit


def record_reading(
    user: User, conversations: Iterable[Conversation], purpose: str = "", **more: Any
) -> None:
    """Write an audit entry for each agent or key whose conversations with others were read.

    The log outlives an erasure, so it gets their ids and none of their text.
    """
    by_review: dict[Any, list[str]] = {}
    for conversation in conversations:
        if conversation.user_id != user.pk:
            by_review.setdefault(conversation.review_id, []).append(str(conversation.pk))
    known = under_review(review_id__in=by_review) if by_review else {}
    for review_id, found in by_review.items():
        source, ids = known.get(review_id), list(dict.fromkeys(found))
        audit.record_reading(
            "conversation",
            ids[0] if len(ids) == 1 else str(source.pk if source else ""),
            f"With {source}" if source else "Not open to review",
            str(source.team_id) if source else "",
            {"purpose": purpose or "review", "conversationIds": ids, **more},
        )
