import json
import re

from django.core.exceptions import ValidationError
from django.urls import reverse

from llm_instances.connection import Connection
from llm_instances.models.vendor_login import VendorLogin
from llm_instances.vendors.base import Endpoint
from llm_instances.wires import wires
from llm_instances.wires.usage_reports import REPORTS
from turing.core.fields import (
    SecretField,
    UnreadableSecret,
    readable,
    validate_header_value,
    validate_headers,
)
from turing.core.ownership import Shared

# These say where a request goes, or how it is framed.
_RESERVED = re.compile(r"host|connection|content-.*|(transfer|accept)-encoding")


def validate_extra_headers(headers: dict[str, str]) -> None:
    validate_headers(headers, _RESERVED)


class ProviderAccount(VendorLogin):
    """A vendor's URL, credential, options and extra headers, which instances share."""

    headers = SecretField("extra headers", blank=True)  # a JSON object, as text
    admin_key = SecretField(
        blank=True,
        validators=[validate_header_value],
        help_text="Only for usage import, which reads the organization's reports with it.",
    )

    ownership = Shared()

    def get_absolute_url(self) -> str:
        return reverse("admin:llm_instances_provideraccount_change", args=[self.pk])

    def clean(self) -> None:
        self.url = self.url.strip()
        saved = ProviderAccount.objects.filter(pk=self.pk).first()
        self._check_vendor(saved)
        self._check_json()
        try:
            validate_extra_headers(self.header_values)
        except ValidationError as error:
            raise ValidationError({"headers": error}) from None
        if self.admin_key and self.vendor not in REPORTS:
            raise ValidationError({"admin_key": f"Turing reads no reports of {self.host.label}."})
        self._check_endpoint(saved, "api_key", "headers", "admin_key")

    @property
    def header_values(self) -> dict[str, str]:
        return dict(json.loads(readable(self.headers) or "{}"))

    @property
    def fault(self) -> str:
        """Why nothing can be called with it, or ""."""
        if any(isinstance(secret, UnreadableSecret) for secret in (self.api_key, self.headers)):
            return f"No encryption key opens the secrets of the account “{self}”. Enter them again."
        return ""

    def endpoint(self) -> Endpoint:
        model = self.host.default_model
        return Endpoint(
            model=model,
            wire=wires()[self.host.default_wire(model)],
            url=self.url,
            api_key=readable(self.api_key),
            options=self.provider_options_json,
            headers={name.lower(): value for name, value in self.header_values.items()},
        )

    def connection(self) -> Connection:
        """For the calls that are no model's, such as listing them."""
        return Connection(
            vendor=self.host, endpoint=self.endpoint(), title=self.title, fault=self.fault
        )
