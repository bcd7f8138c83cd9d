from typing import Any

from django.core.exceptions import ValidationError
from django.db import models

from capabilities.schemas import setting_fault
from llm_instances.vendors import vendors
from llm_instances.vendors.base import Endpoint, Vendor
from turing.core.fields import (
    ENTER_AGAIN,
    SecretField,
    StoredSecret,
    validate_endpoint,
    validate_header_value,
)
from turing.core.models.base import Titled


class VendorLogin(Titled):
    """Where a vendor is called, and with what. An account has one, and so may an instance."""

    vendor = models.CharField(max_length=50)
    url = models.CharField(
        "URL",
        max_length=500,
        blank=True,
        validators=[validate_endpoint],
        help_text="Leave it empty for the vendor's own.",
    )
    api_key = SecretField("API key", blank=True, validators=[validate_header_value])
    provider_options_json = models.JSONField("provider options", default=dict, blank=True)

    class Meta(Titled.Meta):
        abstract = True

    @property
    def host(self) -> Vendor:
        """Its vendor, or a stand-in if that package is gone, so that the row still shows."""
        return vendors().get(self.vendor) or Vendor(
            id=self.vendor, label=self.vendor, wires=("openai-chat",), offers=frozenset()
        )

    def endpoint(self) -> Endpoint:
        raise NotImplementedError

    def _check_vendor(self, saved: Any) -> None:
        if self.vendor not in vendors():
            known = ", ".join(sorted(key for key, v in vendors().items() if not v.script))
            raise ValidationError({"vendor": f"{self.vendor!r} is not one of: {known}."})
        if saved and saved.vendor != self.vendor:
            noun = str(self._meta.verbose_name).split()[-1]
            raise ValidationError({"vendor": f"It never changes. Add a new {noun} instead."})

    def _check_json(self, **schemas: Any) -> None:
        errors = {}
        for name, schema in {"provider_options_json": self.host.options_schema, **schemas}.items():
            setattr(self, name, getattr(self, name) or {})
            if fault := setting_fault(schema, getattr(self, name)):
                errors[name] = fault
        if errors:
            raise ValidationError(errors)

    def _check_endpoint(self, saved: Any, *secrets: str) -> None:
        """Refuse one that cannot work, or that would send a stored secret somewhere new."""
        try:
            self.host.check(self.endpoint())
        except ValueError as error:
            raise ValidationError({"url": str(error)}) from None
        stored = [name for name in secrets if isinstance(getattr(self, name), StoredSecret)]
        if stored and saved and saved.destination != self.destination:
            raise ValidationError(dict.fromkeys(stored, ENTER_AGAIN))

    @property
    def destination(self) -> tuple[str, dict[str, Any]]:
        """The URL, and the options that decide where the key goes, such as a region."""
        options = self.provider_options_json.items()
        return self.url, {n: v for n, v in options if n in self.host.destination_options}
