from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Self

import msgspec
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse

from capabilities.catalog.reasoning_effort import EFFORTS
from capabilities.target import Abilities
from capabilities.wording import plain_conversion
from llm_instances.connection import Connection
from llm_instances.models.account import ProviderAccount
from llm_instances.models.vendor_login import VendorLogin
from llm_instances.usage.rates import PRICES_SCHEMA
from llm_instances.vendors import vendors
from llm_instances.vendors.base import Endpoint
from llm_instances.wires import wires
from turing.core import audit
from turing.core.fields import StoredSecret, UnreadableSecret, readable
from turing.core.ownership import Shared

# The relations that `connection` reads.
CONNECTION = ("gates", "provider_account")


class LlmInstance(VendorLogin):
    """One model at one endpoint, with its own key or an account's."""

    provider_account = models.ForeignKey(
        ProviderAccount,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="instances",
        help_text="It gives the URL and the key, in place of the instance's own.",
    )
    model_name = models.CharField(max_length=300)
    wire = models.CharField(
        max_length=50, blank=True, help_text="The protocol. Leave it empty for the vendor's usual."
    )
    enabled = models.BooleanField(default=True)
    model_rules_json = models.JSONField(
        "model rules",
        default=dict,
        blank=True,
        help_text='Corrects what Turing knows of this model, such as {"vision": false}.',
    )
    prices_json = models.JSONField(
        "prices", default=dict, blank=True, help_text="Overrides the list prices, in US dollars."
    )
    timeout_seconds = models.PositiveIntegerField(
        default=600,
        validators=[MinValueValidator(1), MaxValueValidator(3600)],
        help_text="How long the provider may stay silent.",
    )
    max_retries = models.PositiveSmallIntegerField(
        default=2, validators=[MaxValueValidator(10)], help_text="Before the first output only."
    )
    supported_capabilities = models.TextField(
        blank=True, help_text="A free-text note. It opens and closes no gate."
    )

    ownership = Shared()

    class Meta(VendorLogin.Meta):
        db_table = "llm_instance"
        verbose_name = "LLM instance"

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not (self.wire or vendors()[self.vendor].follows_clients):
            self.wire = vendors()[self.vendor].default_wire(self.model_name)
        super().save(*args, **kwargs)

    def get_absolute_url(self) -> str:
        return reverse("admin:llm_instances_llminstance_change", args=[self.pk])

    def clean(self) -> None:
        self.url = self.url.strip()
        saved = LlmInstance.objects.filter(pk=self.pk).first()
        self._check_vendor(saved)
        if self.wire and self.wire not in self.host.wires:
            spoken = ", ".join(self.host.wires)
            raise ValidationError({"wire": f"{self.host.label} speaks {spoken}."})
        self._check_json(model_rules_json=_RULES_SCHEMA, prices_json=PRICES_SCHEMA)
        try:
            Abilities().overridden(self.model_rules_json)
        except msgspec.ValidationError as error:
            raise ValidationError({"model_rules_json": plain_conversion(error)}) from None
        if self.provider_account:
            self._check_account(self.provider_account, saved)
        self._check_endpoint(saved, "api_key")

    def endpoint(self) -> Endpoint:
        model, options = self.model_name, self.provider_options_json
        wire = wires().get(self.wire) or wires()[self.host.default_wire(model)]
        if self.provider_account:
            shared = self.provider_account.endpoint()
            return replace(shared, model=model, wire=wire, options=shared.options | options)
        key = readable(self.api_key)
        return Endpoint(model=model, wire=wire, url=self.url, api_key=key, options=options)

    @classmethod
    @audit.together()
    def add_to(cls, account: ProviderAccount, names: Iterable[str]) -> list[Self]:
        """Add one for each of these models that the account lacks. Raises `ValidationError`."""
        ProviderAccount.objects.select_for_update().get(pk=account.pk)  # a second click waits
        had = set(account.instances.values_list("model_name", flat=True))
        added = [
            cls(title=name[:200], vendor=account.vendor, model_name=name, provider_account=account)
            for name in dict.fromkeys(names)
            if name not in had
        ]
        for instance in added:
            instance.full_clean()
            instance.save()
        return added

    @audit.together()
    def shared_account(self) -> ProviderAccount:
        """Its account. If it has none, its own URL, key and options become one."""
        row = LlmInstance.objects.select_for_update().get(pk=self.pk)
        if not row.provider_account:
            names = ("title", "vendor", "url", "api_key", "provider_options_json")
            login = {name: getattr(row, name) for name in names}
            row.provider_account = ProviderAccount.objects.create(**login)
            row.url, row.api_key, row.provider_options_json = "", "", {}
            row.save()
        self.refresh_from_db()
        return row.provider_account

    def connection(self) -> Connection:
        """A snapshot of all that a call needs. For a list, prefetch `CONNECTION`."""
        rows = [] if self._state.adding else list(self.gates.all())
        return Connection(
            vendor=self.host,
            endpoint=self.endpoint(),
            id=str(self.pk),
            slug=self.slug,
            title=self.title,
            enabled=self.enabled,
            fault=self._fault([row.secrets for row in rows]),
            gates={row.key: row.gate() for row in rows},
            model_rules=self.model_rules_json,
            prices=self.prices_json,
            timeout=self.timeout_seconds,
            max_retries=self.max_retries,
            page=f"{self.get_absolute_url()}#capabilities",
            any_wire=not self.wire and self.host.follows_clients,
        )

    def _fault(self, secrets: list[object]) -> str:
        """Why the instance cannot be called, or "" if it can."""
        if self.vendor not in vendors() or (self.wire and self.wire not in wires()):
            return (
                f"“{self.title}” needs a package that is not installed: the one that provides "
                f"{self.vendor} on {self.wire}. Install it, or use another instance."
            )
        if any(isinstance(secret, UnreadableSecret) for secret in (self.api_key, *secrets)):
            return f"No encryption key opens the secrets of “{self.title}”. Enter them again."
        return self.provider_account.fault if self.provider_account else ""

    def _check_account(self, account: ProviderAccount, saved: "LlmInstance | None") -> None:
        """Give up the login that it had, and refuse a new one beside the account's."""
        if account.vendor != self.vendor:
            cause = f"“{account}” is an account at {account.host.label}, not {self.host.label}."
            raise ValidationError({"provider_account": cause})
        old_url, old_options = saved.destination if saved else ("", {})
        self.url = "" if self.url == old_url else self.url
        self.api_key = "" if isinstance(self.api_key, StoredSecret) else self.api_key
        options = self.provider_options_json.items()
        self.provider_options_json = {n: v for n, v in options if old_options.get(n) != v}
        own = {
            "url": self.url and "the URL",
            "api_key": self.api_key and "the key",
            "provider_options_json": ", ".join(self.destination[1]),
        }
        fix = "Change it there, or take the instance off the account."
        if errors := {n: f"The account “{account}” gives {w}. {fix}" for n, w in own.items() if w}:
            raise ValidationError(errors)


# What the types of `Abilities` leave unsaid.
_RULES_SCHEMA = {
    "type": "object",
    "properties": {
        "efforts": {"type": "array", "minItems": 1, "items": {"enum": list(EFFORTS)}},
        "callIdPattern": {"type": "string", "format": "regex"},
        "propertyNamePattern": {"type": "string", "format": "regex"},
    },
}
