"""The responses that clients of `/v1/responses` had stored."""

from typing import Any

from django.db import models
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.utils import timezone

from turing.core.ownership import Internal
from turing.gateway.models.key import Key


class SavedResponse(models.Model):
    """One request's own items and its response, encrypted. Earlier turns are its parent's."""

    id = models.CharField(primary_key=True, max_length=32)
    # Plain values, since a write may wait on disk while what it names is deleted.
    parent_id = models.CharField(max_length=32, blank=True)
    key_id = models.CharField(max_length=36, db_index=True)
    end_user_id = models.CharField(max_length=200, blank=True, db_index=True)
    sealed_turn = models.TextField()
    # The rest of the response object. It repeats the tools, so a continuation does not read it.
    sealed_response = models.TextField()
    used_at = models.DateTimeField(default=timezone.now, db_index=True)

    ownership = Internal()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.id


class SavedName(models.Model):
    """Finds a saved response by a hash of its key and of its own id, or an output item's."""

    digest = models.CharField(primary_key=True, max_length=64)
    response = models.ForeignKey(SavedResponse, models.CASCADE, related_name="names")

    ownership = Internal()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.digest


@receiver(post_delete, sender=Key)
def delete_responses(instance: Key, **kwargs: Any) -> None:
    SavedResponse.objects.filter(key_id=str(instance.pk)).only("pk").delete()
