from typing import Any

import msgspec
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse

from capabilities.catalog.reasoning_effort import EFFORTS
from capabilities.schemas import setting_fault
from capabilities.target import Abilities
from capabilities.wording import plain_conversion
from llm_instances.connection import Connection
from llm_instances.usage.rates import PRICES_SCHEMA
from llm_instances.vendors import vendors
from llm_instances.vendors.base import Endpoint, Vendor
from llm_instances.wires import wires
from turing.core.fields import (
    SecretField,
    UnreadableSecret,
    require_secret_again,
    validate_endpoint,
    validate_header_value,
)
from turing.core.models.base import Titled
from turing.core.ownership import Shared


class LlmInstance(Titled):
    """One model at one endpoint, with one key."""

    vendor = models.CharField(max_length=50)
    model_name = models.CharField(max_length=300)
    url = models.CharField(
        "URL",
        max_length=500,
        blank=True,
        validators=[validate_endpoint],
        help_text="Leave it empty for the vendor's own.",
    )
    wire = models.CharField(
        max_length=50, blank=True, help_text="The protocol. Leave it empty for the vendor's usual."
    )
    api_key = SecretField("API key", blank=True, validators=[validate_header_value])
    enabled = models.BooleanField(default=True)
    provider_options_json = models.JSONField("provider options", default=dict, blank=True)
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

    class Meta(Titled.Meta):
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
        self._check_vendor()
        self._check_json()
        vendor = vendors()[self.vendor]
        try:
            vendor.check(self.endpoint())
        except ValueError as error:
            raise ValidationError({"url": str(error)}) from None
        # An option such as a region is part of the URL too.
        properties = vendor.options_schema["properties"]
        moves = any(rules.get("x-destination") for rules in properties.values())
        require_secret_again(self, "api_key", "url", *(["provider_options_json"] if moves else []))

    def endpoint(self) -> Endpoint:
        usual = self._vendor().default_wire(self.model_name)
        return Endpoint(
            model=self.model_name,
            wire=wires().get(self.wire) or wires()[usual],
            url=self.url,
            api_key="" if isinstance(self.api_key, UnreadableSecret) else str.__str__(self.api_key),
            options=self.provider_options_json,
        )

    def connection(self) -> Connection:
        """A snapshot of all that a call needs. It reads `gates`, so prefetch them for a list."""
        rows = [] if self._state.adding else list(self.gates.all())
        return Connection(
            vendor=self._vendor(),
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
            any_wire=not self.wire and self._vendor().follows_clients,
        )

    def _vendor(self) -> Vendor:
        """Its vendor, or a stand-in if that package is gone, so that the instance still shows."""
        return vendors().get(self.vendor) or Vendor(
            id=self.vendor, label=self.vendor, wires=("openai-chat",), offers=frozenset()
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
        return ""

    def _check_vendor(self) -> None:
        vendor = vendors().get(self.vendor)
        if vendor is None:
            known = ", ".join(sorted(key for key, v in vendors().items() if not v.script))
            raise ValidationError({"vendor": f"{self.vendor!r} is not one of: {known}."})
        if LlmInstance.objects.filter(pk=self.pk).exclude(vendor=self.vendor).exists():
            raise ValidationError({"vendor": "It never changes. Add a new instance instead."})
        if self.wire and self.wire not in vendor.wires:
            raise ValidationError({"wire": f"{vendor.label} speaks {', '.join(vendor.wires)}."})

    def _check_json(self) -> None:
        errors = {}
        for name, schema in (
            ("provider_options_json", vendors()[self.vendor].options_schema),
            ("model_rules_json", _RULES_SCHEMA),
            ("prices_json", PRICES_SCHEMA),
        ):
            setattr(self, name, getattr(self, name) or {})
            if fault := setting_fault(schema, getattr(self, name)):
                errors[name] = fault
        if errors:
            raise ValidationError(errors)
        try:
            Abilities().overridden(self.model_rules_json)
        except msgspec.ValidationError as error:
            raise ValidationError({"model_rules_json": plain_conversion(error)}) from None


# What the types of `Abilities` leave unsaid.
_RULES_SCHEMA = {
    "type": "object",
    "properties": {
        "efforts": {"type": "array", "minItems": 1, "items": {"enum": list(EFFORTS)}},
        "callIdPattern": {"type": "string", "format": "regex"},
        "propertyNamePattern": {"type": "string", "format": "regex"},
    },
}
