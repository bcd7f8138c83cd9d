from django.db import models


class Revision(models.Model):
    """One row that changes with the configuration, which tells other processes to reload it."""

    stamp = models.UUIDField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.stamp)
