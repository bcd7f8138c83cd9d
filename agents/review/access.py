"""Which turns a person may read."""

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet

from agents.files import files_in
from agents.models import Conversation, StoredFile, Turn
from agents.readings import record_reading
from agents.review.models import sources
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
