from django.db import models, transaction
from django.utils import timezone

from llm_instances.models import LlmInstance
from turing.core.ownership import Internal
from turing.gateway.models.key import Key


class StoredFile(models.Model):
    """Records which key uploaded a file, and to which instance. The provider has its content."""

    key = models.ForeignKey(Key, models.CASCADE, related_name="+")
    llm_instance = models.ForeignKey(LlmInstance, models.CASCADE, related_name="+")
    file_id = models.CharField(max_length=500)
    family = models.CharField(max_length=50)  # whose shape the description has
    purpose = models.CharField(max_length=50, blank=True)
    description = models.TextField()  # the provider's JSON
    expires_at = models.DateTimeField(null=True)

    ownership = Internal()

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["key", "file_id"], name="one_file_per_id")]

    def __str__(self) -> str:
        return self.file_id

    @transaction.atomic
    def record(self) -> None:
        """Save it, in place of the key's expired files and of one whose id a host has reused."""
        stale = models.Q(file_id=self.file_id) | models.Q(expires_at__lt=timezone.now())
        StoredFile.objects.filter(stale, key=self.key).delete()
        self.save()
