from django.core.validators import RegexValidator
from django.db import models

from turing.core.fields import SecretField, validate_header_value


class Authenticated(models.Model):
    """An endpoint that may take a token in a header."""

    auth_header = models.CharField(
        max_length=100,
        default="Authorization",
        validators=[RegexValidator(r"^[A-Za-z0-9-]+\Z")],
        help_text="In Authorization, a token with no scheme is sent as a bearer token.",
    )
    auth_token = SecretField(blank=True, validators=[validate_header_value])

    class Meta:
        abstract = True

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
