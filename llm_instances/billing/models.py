from dataclasses import replace
from datetime import timedelta
from typing import Any

import msgspec
from django.core.exceptions import ValidationError
from django.db import models
from django.db.models.signals import post_delete, pre_delete
from django.dispatch import receiver
from django.urls import reverse

from llm_instances.connection import Connection
from llm_instances.models import LlmInstance, ProviderAccount
from llm_instances.vendors import vendors
from llm_instances.wires.usage_reports import REPORTS
from llm_instances.wires.usage_reports.base import Amounts, midnight
from turing.core.fields import readable
from turing.core.models import Job
from turing.core.models.base import Titled
from turing.core.ownership import Internal

TIMEOUT_SECONDS = 60


def reporting_vendors() -> dict[str, str]:
    return {vendor: vendors()[vendor].label for vendor in REPORTS}


class VendorAccount(Titled):
    """The import of a provider account's bill, which may cover other instances too."""

    provider_account = models.OneToOneField(
        ProviderAccount,
        models.PROTECT,
        related_name="+",
        limit_choices_to={"vendor__in": list(REPORTS)},
        help_text="Its admin key reads the reports, and its instances are always covered.",
    )
    # Plain ids, as in the ledger: a deleted instance's calls were still Turing's.
    llm_instance_ids = models.JSONField("instances", default=list, blank=True)
    daily = models.BooleanField("import daily", default=False)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, editable=False, related_name="+")

    ownership = Internal()

    def get_absolute_url(self) -> str:
        return reverse("admin:billing_vendoraccount_change", args=[self.pk])

    def clean(self) -> None:
        if not (account := getattr(self, "provider_account", None)):
            return
        saved = VendorAccount.objects.filter(pk=self.pk).first()
        if saved and saved.vendor != self.vendor:
            cause = "Its vendor never changes. Add a new import instead."
            raise ValidationError({"provider_account": cause})
        if not account.admin_key:
            cause = f"“{account}” has no admin key. Add one on its page."
            raise ValidationError({"provider_account": cause})
        self._check_instances(saved.llm_instance_ids if saved else [])

    @property
    def account(self) -> ProviderAccount:
        """REST's name for it where it sets the account's fields, and not which account it is."""
        return self.provider_account

    @property
    def vendor(self) -> str:
        return self.provider_account.vendor

    @property
    def covered_ids(self) -> list[str]:
        """The instances whose calls are on this bill."""
        own = map(str, self.provider_account.instances.values_list("pk", flat=True))
        return list(dict.fromkeys([*self.llm_instance_ids, *own]))

    def connection(self) -> Connection:
        usual, key = self.provider_account.connection(), readable(self.provider_account.admin_key)
        lost = "The provider account has no admin key that an encryption key opens. Enter it again."
        return replace(
            usual,
            endpoint=replace(usual.endpoint, api_key=key, options={}),
            fault="" if key else lost,
            timeout=TIMEOUT_SECONDS,
        )

    def _check_instances(self, before: list[str]) -> None:
        self.llm_instance_ids = list(dict.fromkeys(self.llm_instance_ids))
        added = [pk for pk in self.llm_instance_ids if pk not in before]
        found = {str(row.pk): row for row in LlmInstance.objects.filter(pk__in=added)}
        others = VendorAccount.objects.exclude(pk=self.pk) if added else ()
        owners = {pk: other.title for other in others for pk in other.covered_ids}
        faults = []
        for pk in added:
            if pk not in found:
                faults.append(f"There is no LLM instance {pk}.")
            elif found[pk].vendor != self.vendor:
                label = self.provider_account.host.label
                faults.append(f"“{found[pk]}” is not an instance of {label}.")
            elif pk in owners:
                faults.append(f"“{found[pk]}” already belongs to the account “{owners[pk]}”.")
        if faults:
            raise ValidationError({"llm_instance_ids": faults})


@receiver(pre_delete, sender=LlmInstance)
def keep_covering(instance: LlmInstance, **kwargs: Any) -> None:
    for row in VendorAccount.objects.filter(provider_account__instances=instance):
        row.llm_instance_ids = list(dict.fromkeys([*row.llm_instance_ids, str(instance.pk)]))
        row.save(update_fields=["llm_instance_ids"])


@receiver(post_delete, sender=VendorAccount)
def delete_bare_account(instance: VendorAccount, **kwargs: Any) -> None:
    """An account that holds only the import's admin key goes with it."""
    ProviderAccount.objects.filter(
        pk=instance.provider_account_id, api_key="", instances=None
    ).delete()


class ImportedDay(models.Model):
    """All that a vendor reported for one UTC day. It is one row, so it is replaced whole."""

    account = models.ForeignKey(VendorAccount, models.CASCADE, related_name="days")
    day = models.DateField()
    lines = models.JSONField(help_text="Amounts by model, or by the name of a fee.")
    imported_at = models.DateTimeField()

    ownership = Internal()

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["account", "day"], name="one_import_a_day")]

    def __str__(self) -> str:
        return str(self.day)

    @property
    def amounts(self) -> dict[str, Amounts]:
        return msgspec.convert(self.lines, dict[str, Amounts])

    @property
    def is_partial(self) -> bool:
        return self.imported_at < midnight(self.day + timedelta(days=1))
