import uuid
from typing import Any

from django.contrib.auth.models import User
from django.db import models
from django.db.models.signals import post_delete
from django.dispatch import receiver

from agents.models.conversation import Conversation
from turing.core.ownership import OfUser
from turing.core.storage.discarding import discard


def location(file: "StoredFile", name: str) -> str:
    # Never the given name, which is the user's or the model's text.
    return f"{file.pk.hex[:2]}/{file.pk.hex}"


class StoredFile(models.Model):
    """An upload, or a file that a model or a tool made."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="files")
    end_user_id = models.CharField(max_length=200, blank=True)
    # Null for an upload, which any of its owner's conversations may use.
    conversation = models.ForeignKey(Conversation, models.CASCADE, null=True, related_name="files")
    # Those of the token that uploaded it, if that token was limited to some.
    agent_ids = models.JSONField(null=True)
    name = models.CharField(max_length=255)
    media_type = models.CharField(max_length=255)
    size = models.PositiveBigIntegerField()
    content = models.FileField(upload_to=location)
    text = models.TextField(blank=True)
    warning = models.TextField(blank=True, default="", help_text="What its text lacks.")
    created_at = models.DateTimeField(auto_now_add=True)

    ownership = OfUser()

    class Meta:
        verbose_name = "file"
        ordering = ("-created_at",)

    def __str__(self) -> str:
        return self.name

    def is_within(self, agent_ids: list[str] | None) -> bool:
        """Whether a token of its user, limited to these agents, may read and attach it."""
        if agent_ids is None:
            return True
        if self.conversation:
            return str(self.conversation.agent_id) in agent_ids
        return self.agent_ids is not None and set(self.agent_ids) <= set(agent_ids)


@receiver(post_delete, sender=StoredFile)
def remove_content(instance: StoredFile, **kwargs: Any) -> None:
    discard(instance.content.name)
