from django.contrib.auth.models import User
from django.db import models

from turing.core.models.base import Titled


class Dataset(Titled):
    """Its rows never change once it is ready, so a run over it can always be resumed."""

    columns = models.JSONField(default=list, editable=False)
    row_count = models.PositiveIntegerField(default=0, editable=False)
    input_template = models.TextField(
        blank=True, help_text="The message for each row, with {{column}} for its values."
    )
    expected_column = models.CharField(
        max_length=200, blank=True, help_text="The column that holds the right answer, if any."
    )
    created_by = models.ForeignKey(
        User, models.SET_NULL, null=True, editable=False, related_name="+"
    )


class Row(models.Model):
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="rows", db_index=False)
    number = models.PositiveIntegerField()  # from 1, with no gaps
    values = models.JSONField()  # by column

    class Meta:
        ordering = ("number",)
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["dataset", "number"], name="one_row_a_number")
        ]

    def __str__(self) -> str:
        return f"Row {self.number}"
