"""Model fields for secrets, and for the URLs that they are sent to."""

import re
from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

from cryptography.fernet import InvalidToken
from django.core.exceptions import ValidationError
from django.db import models
from django.db.models.query_utils import DeferredAttribute

from turing.core.encryption import KeyMissing, encrypt, keyring
from turing.core.masking import is_mask

ENTER_AGAIN = "Where this secret is sent has changed, so enter it again."
MAX_HEADERS = 50


class StoredSecret(str):
    """A secret that came from the database, as opposed to one that was just entered."""


class UnreadableSecret(StoredSecret):
    """Ciphertext that no key opens. It is saved back as it is, in case the key turns up."""


def is_uuid(text: str) -> bool:
    try:
        UUID(text)
    except ValueError:
        return False
    return True


def readable(secret: str) -> str:
    """A secret as plain text, or "" if no key opens it."""
    return "" if isinstance(secret, UnreadableSecret) else str.__str__(secret)


class KeepIfMasked(DeferredAttribute):
    def __set__(self, instance: models.Model, value: Any) -> None:
        if is_mask(value):
            instance.__dict__.setdefault(self.field.attname, "")
        else:
            instance.__dict__[self.field.attname] = value


class SecretField(models.TextField[str, str]):
    """A text field that is encrypted at rest. Assigning the mask keeps the stored value."""

    encrypted = True
    descriptor_class = KeepIfMasked

    def from_db_value(self, value: str, *args: Any) -> str:
        if not value:
            return value
        try:
            return StoredSecret(keyring().decrypt(value).decode())
        except (InvalidToken, KeyMissing):
            return UnreadableSecret(value)

    def get_prep_value(self, value: Any) -> Any:
        if not value or isinstance(value, UnreadableSecret):
            return value and str.__str__(value)
        return encrypt(value.encode())


def validate_endpoint(value: str) -> None:
    """Require an http(s) URL. Unlike Django's validator, it allows `http://ollama:11434`."""
    try:
        url = urlsplit(value.strip())
        valid = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        valid = False
    if not valid or any(char.isspace() or not char.isprintable() for char in value.strip()):
        raise ValidationError("Enter a URL that starts with http:// or https:// and has no spaces.")
    if url.username or url.password:
        raise ValidationError("Leave the credentials out of the URL, where they would be shown.")


def validate_header_value(value: str) -> None:
    if not (value.isascii() and value.isprintable()):
        raise ValidationError("It holds a line break or a character that is not ASCII.")


def validate_headers(headers: Any, reserved: re.Pattern[str]) -> None:
    if not (isinstance(headers, dict) and all(isinstance(v, str) for v in headers.values())):
        raise ValidationError("Expected an object that gives each header's text by its name.")
    if len(headers) > MAX_HEADERS:
        raise ValidationError(f"Expected at most {MAX_HEADERS} headers.")
    if len(set(map(str.lower, headers))) < len(headers):
        raise ValidationError("A header is named twice.")
    for name, value in headers.items():
        if not re.fullmatch(r"[A-Za-z0-9_-]+", name):
            raise ValidationError(f"“{name[:100]}” is not a header's name.")
        if reserved.fullmatch(name.lower()):
            raise ValidationError(f"Turing sets {name} itself.")
        validate_header_value(value)


def require_secret_again(instance: models.Model, secret: str, *destination: str) -> None:
    """Refuse to send a stored secret somewhere new: whoever moves it must know it."""
    if instance._state.adding or not isinstance(getattr(instance, secret), StoredSecret):
        return
    saved = type(instance)._base_manager.values(*destination).get(pk=instance.pk)
    if any(saved[name] != getattr(instance, name) for name in destination):
        raise ValidationError({secret: ENTER_AGAIN})
