from django.db import models

from agents.models.conversation import Conversation, Turn
from turing.core import statements
from turing.core.ownership import Through


class SearchEntry(models.Model):
    """What reviewers can find a turn by. Only a conversation begun under review has these.

    A chat only marks the entry `stale`. `agents.review.index` works out its terms.
    """

    turn = models.OneToOneField(Turn, models.CASCADE, related_name="+")
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="+")
    stale = models.BooleanField(default=True)
    terms = models.TextField(default="")

    ownership = Through("conversation")

    class Meta:
        verbose_name_plural = "search entries"
        default_permissions = ()
        indexes = [
            models.Index(fields=["id"], condition=models.Q(stale=True), name="stale_search_entries")
        ]

    def __str__(self) -> str:
        return f"Search entry {self.pk}"

    @classmethod
    def add(cls, turn: Turn) -> None:
        statements.insert(cls, turn_id=turn.pk, conversation_id=turn.conversation_id)

    @classmethod
    def outdate(cls, turn: Turn) -> None:
        cls.objects.filter(turn=turn).update(stale=True)
