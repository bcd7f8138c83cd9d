"""What the gateway remembers between requests, on any worker."""

from typing import Any

from django.db import models
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.utils import timezone

from turing.core.ownership import Internal
from turing.gateway.models.key import Key


class CarriedState(models.Model):
    """Signatures and reasoning that go with a tool call, for clients that cannot hold them."""

    digest = models.CharField(primary_key=True, max_length=64)
    sealed = models.TextField()
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    # Only erasure reads them, too seldom to pay for an index on every write.
    key_id = models.CharField(max_length=36, blank=True)
    end_user_id = models.CharField(max_length=200, blank=True)

    ownership = Internal()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.digest


class StoredResponse(models.Model):
    """Records which key made a provider-held thing, such as a file, and on which instance."""

    digest = models.CharField(primary_key=True, max_length=64)
    llm_instance_id = models.CharField(max_length=36)
    # What a request that goes on from it is billed for again. Null if it was not noted.
    tokens = models.PositiveBigIntegerField(null=True)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    ownership = Internal()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.digest


@receiver(post_delete, sender=Key)
def delete_carried_state(instance: Key, **kwargs: Any) -> None:
    CarriedState.objects.filter(key_id=str(instance.pk)).only("pk").delete()
