"""Which turns a person may read, and the record of their reading someone else's."""

from collections.abc import Iterable
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet

from agents.files import files_in
from agents.models import Conversation, StoredFile, Turn
from agents.review.models import sources
from turing.core import audit
from turing.core.problems import not_found


def readable_turns(user: User) -> QuerySet[Turn]:
    """Their own turns, and those open to their review. Call `record_reading` for what is used."""
    own = Q(conversation__user=user)
    return Turn.objects.filter(own | Q(conversation__review_id__in=sources(user)))


def open_turn(user: User, turn_id: object, purpose: str = "") -> Turn:
    """Return a turn with its conversation, audited unless it is their own. Raises a 404."""
    turns = Turn.objects.all() if user.is_superuser else readable_turns(user)
    try:
        turn = turns.select_related("conversation").get(pk=str(turn_id))
    except (Turn.DoesNotExist, ValidationError):
        raise not_found("turn") from None
    record_reading(user, [turn.conversation], purpose, turn=turn.number)
    return turn


def open_file(user: User, conversation: Conversation, file_id: str) -> StoredFile:
    """Return a file that a conversation holds, audited. Its owner's other files stay closed."""
    try:
        file = StoredFile.objects.defer("text").get(pk=file_id, user=conversation.user_id)
    except (StoredFile.DoesNotExist, ValidationError):
        raise not_found("file") from None
    naming = conversation.turns.filter(messages_json__contains=str(file.pk))
    held = (each.id for turn in naming for each in files_in(turn.messages))
    if file.conversation_id != conversation.pk and str(file.pk) not in held:
        raise not_found("file")
    record_reading(user, [conversation], "file", fileId=file.pk)
    return file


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
    known = sources(user) if by_review else {}
    for review_id, found in by_review.items():
        source, ids = known.get(review_id), list(dict.fromkeys(found))
        audit.record_reading(
            "conversation",
            ids[0] if len(ids) == 1 else str(source.pk if source else ""),
            f"With {source}" if source else "Not open to review",
            str(source.team_id) if source else "",
            {"purpose": purpose or "review", "conversationIds": ids, **more},
        )
