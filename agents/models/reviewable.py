import uuid
from typing import Any

from django.apps import apps
from django.db import models, transaction

from turing.core.models.team import TeamOwned


class Reviewable(TeamOwned):
    """An agent or a gateway key, whose conversations its team's reviewers may be let read.

    `review_id` names one unbroken stretch of review by one team. A conversation takes it when it
    begins, and is open to review for as long as the two are the same. So switching review off,
    a move to another team and a deletion each close all earlier conversations for good.
    """

    review = models.BooleanField(
        "open to review",
        default=False,
        help_text="Its team's reviewers can read the conversations that begin from now on. "
        "Switching this off, or moving to another team, closes those for good.",
    )
    review_id = models.UUIDField(null=True, editable=False)

    help_without_teams = {
        "review": "Reviewers can read the conversations that begin from now on. Switching this "
        "off closes those for good."
    }

    class Meta:
        abstract = True

    @transaction.atomic(savepoint=False)
    def save(self, *args: Any, **kwargs: Any) -> None:
        written = kwargs.get("update_fields")
        if written is None or {"review", "team", "team_id"}.intersection(written):
            self.review_id = self._next_review_id(written)
            if written is not None:
                kwargs["update_fields"] = [*written, "review_id"]
        super().save(*args, **kwargs)

    def _next_review_id(self, written: Any) -> uuid.UUID | None:
        if not self.review and (written is None or "review" in written):
            return None
        # As stored, since the object in memory may be older than someone else's change.
        row = type(self)._base_manager.select_for_update(no_key=True).filter(pk=self.pk)
        stored = None if self._state.adding else row.values_list("team", "review_id").first()
        team_id, review_id = stored or (None, None)
        if not review_id and written is not None and "review" not in written:
            return None
        moves = written is None or {"team", "team_id"}.intersection(written)
        return uuid.uuid4() if not review_id or (moves and not self.serves(team_id)) else review_id


def under_review(**filters: object) -> dict[uuid.UUID, Reviewable]:
    """The agents and keys that are open to review, by their `review_id`."""
    kinds = (model._base_manager for model in apps.get_models() if issubclass(model, Reviewable))
    return {
        row.review_id: row
        for rows in kinds
        for row in rows.filter(review=True, **filters).only("title", "team", "review_id")
        if row.review_id
    }
