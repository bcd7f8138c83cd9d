from copy import copy
from typing import Any, Self, TypeVar

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import models, transaction
from django.urls import reverse
from django.utils import timezone

from agents.bulk.datasets.limits import MAX_PLACEHOLDERS
from agents.bulk.datasets.payers import take_over_schedules
from agents.bulk.datasets.templating import PLACEHOLDER, find, folded, placeholder
from turing.core.models.base import Titled
from turing.core.models.team import TeamOwned
from turing.core.ownership import Through

M = TypeVar("M", bound=models.Model)


class DatasetQuerySet(models.QuerySet["Dataset"]):
    def visible_to(self, user: User) -> Self:
        shared_or_own = models.Q(private=False) | models.Q(created_by=user)
        return self if user.is_superuser else self.filter(shared_or_own)


class OverDatasetQuerySet(models.QuerySet[M]):
    """Keeps what runs over a dataset as private as the rows that it shows."""

    def visible_to(self, user: User) -> Self:
        return self.filter(dataset__in=Dataset.objects.visible_to(user))


class Dataset(Titled, TeamOwned):
    """A table of inputs. Each change to its rows makes a version, and a run keeps to its own."""

    columns = models.JSONField(default=list, editable=False)
    row_count = models.PositiveIntegerField(default=0, editable=False)
    version = models.PositiveIntegerField(default=0, editable=False)
    # A removed row's number is never given again.
    rows_removed = models.PositiveIntegerField(default=0, editable=False)
    # What the import passed over or changed, in sentences.
    notes = models.JSONField(default=list, editable=False)
    input_template = models.TextField(
        blank=True, help_text="The message for each row, with {{column}} for its values."
    )
    expected_column = models.CharField(
        max_length=200, blank=True, help_text="The column that holds the right answer, if any."
    )
    created_by = models.ForeignKey(
        User, models.SET_NULL, null=True, editable=False, related_name="+"
    )

    # Seen only by its maker and by superusers.
    private = models.BooleanField(default=False, editable=False)

    objects = DatasetQuerySet.as_manager()

    @transaction.atomic
    def save(self, **options: Any) -> None:
        if Dataset.objects.filter(pk=self.pk).exclude(input_template=self.input_template).exists():
            take_over_schedules(self.pk)
        super().save(**options)

    def get_absolute_url(self) -> str:
        return reverse("admin:datasets_dataset_change", args=[self.pk])

    @property
    def rows(self) -> "models.QuerySet[Row]":
        rows = self.all_rows.filter(added_in__lte=self.version)
        return rows.filter(models.Q(removed_in=None) | models.Q(removed_in__gt=self.version))

    @property
    def last_number(self) -> int:
        return self.row_count + self.rows_removed

    def at(self, version: int) -> Self:
        """A copy to read, with the rows of that version."""
        earlier = copy(self)
        if version != self.version:
            earlier.version = version
            earlier.row_count = earlier.rows.count()
            earlier.rows_removed = self.last_number - earlier.row_count
        return earlier

    def lock(self) -> None:
        """Read it again, and keep its rows from changing until the transaction ends."""
        self.refresh_from_db(from_queryset=Dataset.objects.select_for_update(no_key=True))

    def cells(self, values: dict[str, str]) -> dict[str, str]:
        """A row's values by column. A row is empty in the columns that were added after it."""
        return {column: values.get(column, "") for column in self.columns}

    def clean(self) -> None:
        if not self.columns:
            return
        errors = {}
        listing = f"The columns are: {', '.join(self.columns)}."
        used = PLACEHOLDER.findall(self.input_template)
        known = set(map(folded, self.columns))
        if not used:
            example = placeholder(self.columns[0])
            errors["input_template"] = f"Use a column, as in {example}, or every row asks the same."
        elif len(used) > MAX_PLACEHOLDERS:
            errors["input_template"] = f"Use at most {MAX_PLACEHOLDERS} placeholders."
        elif unknown := [name for name in used if folded(name) not in known]:
            errors["input_template"] = f"There is no column “{unknown[0]}”. {listing}"
        if column := find(self.expected_column, self.columns):
            self.expected_column = column
        elif self.expected_column:
            errors["expected_column"] = f"There is no column “{self.expected_column}”. {listing}"
        if errors:
            raise ValidationError(errors)


class Row(models.Model):
    """An edit replaces a row with another of the same number. Runs may still read the first."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="all_rows", db_index=False)
    number = models.PositiveIntegerField()  # from 1
    values = models.JSONField()  # by column
    # Versions of the dataset.
    added_in = models.PositiveIntegerField(default=0, db_default=0)
    removed_in = models.PositiveIntegerField(null=True)

    ownership = Through("dataset")

    class Meta:
        ordering = ("number",)
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(
                fields=["dataset", "number", "added_in"], name="one_row_a_number_and_version"
            )
        ]
        indexes = [
            models.Index(
                fields=["dataset"],
                condition=models.Q(removed_in__isnull=False),
                name="removed_rows",
            )
        ]

    def __str__(self) -> str:
        return f"Row {self.number}"


class RowSource(models.Model):
    """The turn that a row was made from. Its ids outlive the turn, for erasure and retention."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="sources")
    number = models.PositiveIntegerField()
    turn_id = models.UUIDField()
    conversation_id = models.UUIDField()
    user_id = models.IntegerField(null=True)
    key_id = models.CharField(max_length=36, blank=True)
    end_user_id = models.CharField(max_length=200, blank=True, db_index=True)
    said_at = models.DateTimeField(default=timezone.now, db_index=True)

    ownership = Through("dataset")

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"The source of row {self.number}"
