from django.db import models

from turing.core.ownership import Internal


class DiscardedFile(models.Model):
    """A file whose row has been deleted, and which the bucket may still hold."""

    storage = models.CharField(max_length=20)  # its alias in `STORAGES`
    name = models.CharField(max_length=255)

    ownership = Internal()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.name
