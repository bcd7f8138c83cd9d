"""The keys that protect secrets at rest."""

import hmac
from collections.abc import Iterator
from functools import cache

from cryptography.fernet import Fernet, MultiFernet
from django.apps import apps
from django.conf import settings
from django.db.models import Field, Model, QuerySet
from django.utils.encoding import force_bytes

from turing.core.keyfiles import read_or_create
from turing.core.problems import Problem

KEY_FILE = "encryption.key"


class KeyMissing(Problem):
    def __init__(self) -> None:
        super().__init__(
            409,
            "encryption_key_missing",
            f"No secret can be saved: the database holds secrets, but {KEY_FILE} is gone from "
            "the data folder. Restore it, or set TURING_ENCRYPTION_KEYS to the old key. If that "
            "is lost, set it to a new one from `turing newkey` and enter the secrets again.",
        )


@cache
def keyring() -> MultiFernet:
    """The encryption keys. The first one encrypts, and any of them decrypts."""
    return MultiFernet([Fernet(key) for key in _keys()])


def encrypt(data: bytes) -> str:
    return keyring().encrypt(data).decode()


def derived_keys(purpose: str) -> list[bytes]:
    """For each encryption key in order, one for keyed hashes."""
    return [hmac.digest(force_bytes(key), purpose.encode(), "sha256") for key in _keys()]


def encrypted_fields() -> Iterator[tuple[type[Model], "Field[str, str]"]]:
    for model in apps.get_models():
        for field in model._meta.fields:
            if getattr(field, "encrypted", False):
                yield model, field


def rows_with_secret(model: type[Model], field: "Field[str, str]") -> QuerySet[Model]:
    return model._base_manager.exclude(**{field.name: ""})


def unreadable_secrets() -> list[Model]:
    """The rows that hold a secret which no key opens."""
    from turing.core.fields import UnreadableSecret  # that module needs this one's keyring

    rows: list[Model] = []
    for model, field in encrypted_fields():
        secrets = rows_with_secret(model, field).values_list("pk", field.name)
        locked = [pk for pk, secret in secrets if isinstance(secret, UnreadableSecret)]
        rows += model._base_manager.filter(pk__in=locked)
    return list(dict.fromkeys(rows))


def _keys() -> list[str]:
    keys = settings.ENCRYPTION_KEYS or [read_or_create(settings.DATA_DIR / KEY_FILE, _first_key)]
    return [key.strip() for key in keys]


def _first_key() -> str:
    if any(rows_with_secret(model, field).exists() for model, field in encrypted_fields()):
        raise KeyMissing
    return Fernet.generate_key().decode()
