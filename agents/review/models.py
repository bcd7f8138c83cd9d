from collections.abc import Iterable
from uuid import UUID

from django.contrib.auth.models import User
from django.db import models
from django.urls import reverse

from agents.chat.opening import title_of
from agents.models import Conversation, SearchEntry
from agents.models.reviewable import Reviewable, under_review
from turing.core import teams
from turing.core.ownership import Shared

REVIEW = "review.view_reviewedconversation"


def sources(user: User) -> dict[UUID, Reviewable]:
    """The agents and keys that this user reviews, by their `review_id`."""
    if not user.has_perm(REVIEW):
        return {}
    mine = {} if teams.reaches_all(user) else {"team__in": teams.team_ids(user)}
    return under_review(**mine)


def add_titles(conversations: Iterable[Conversation]) -> None:
    """Title kept exchanges by their last question, in memory: a stored title is not encrypted."""
    untitled = {row.pk: row for row in conversations if row.key_id and not row.title}
    for entry in SearchEntry.objects.filter(conversation__in=untitled).select_related("turn"):
        untitled[entry.conversation_id].title = title_of(entry.turn.messages[0])


class ReviewedQuerySet(models.QuerySet["ReviewedConversation"]):
    def visible_to(self, user: User) -> "ReviewedQuerySet":
        return self.filter(review_id__in=sources(user))


class ReviewedConversation(Conversation):
    """A conversation as a reviewer reaches it. To view one is the permission to review."""

    ownership = Shared()  # type: ignore[assignment]  # `visible_to` is the whole rule
    objects = ReviewedQuerySet.as_manager()  # type: ignore[assignment,misc]

    is_reviewed = True
    # Set on a page of results.
    ratings: dict[str, int]
    matching_turn_ids: list[UUID]

    class Meta:
        proxy = True
        verbose_name = "conversation under review"
        verbose_name_plural = "conversations under review"
        default_permissions = ("view",)

    def get_absolute_url(self) -> str:
        return reverse("review-conversation", args=[self.pk])
