import re
from collections.abc import Mapping
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator
from django.db import models

from agents import variables
from turing.core import fields
from turing.core.fields import SecretField, validate_header_value

# These say where a request goes, how it is framed, or whose session it is in.
_RESERVED = re.compile(r"host|connection|content-length|(transfer|accept)-encoding|mcp-.*")


def validate_headers(headers: Any) -> None:
    fields.validate_headers(headers, _RESERVED)
    variables.validate_identity(headers)


class Authenticated(models.Model):
    """An endpoint that may take a token in a header, and be told who is asking in others."""

    auth_header = models.CharField(
        max_length=100,
        default="Authorization",
        validators=[RegexValidator(r"^[A-Za-z0-9-]+\Z")],
        help_text="In Authorization, a token with no scheme is sent as a bearer token.",
    )
    auth_token = SecretField(blank=True, validators=[validate_header_value])
    headers_json = models.JSONField(
        "headers",
        default=dict,
        blank=True,
        validators=[validate_headers],
        help_text='Such as {"X-User": "{{turing.user.email}}"}. Authors can read them.',
    )

    class Meta:
        abstract = True

    def clean_headers(self) -> None:
        self.headers_json = self.headers_json or {}
        names = map(str.lower, self.headers_json) if isinstance(self.headers_json, dict) else ()
        if self.auth_token and self.auth_header.lower() in names:
            raise ValidationError({"headers_json": f"{self.auth_header} carries the token."})

    def headers_for(self, identity: Mapping[str, str]) -> dict[str, str]:
        """The headers that are not secret. Raises `MissingValue`."""
        filled = variables.fill(self.headers_json, identity, variables.in_header)
        return {name: value.strip() for name, value in filled.items()}

    @property
    def auth_headers(self) -> dict[str, str]:
        if not (token := self.auth_token):
            return {}
        bare = self.auth_header.lower() == "authorization" and " " not in token
        return {self.auth_header: f"Bearer {token}" if bare else token}

    @property
    def auth_secrets(self) -> list[str]:
        """What a reply must not echo: the token, with and without its scheme."""
        return list(filter(None, [self.auth_token, self.auth_token.rpartition(" ")[2]]))
