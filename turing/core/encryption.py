"""The keys that protect secrets at rest."""

from collections.abc import Iterator
from functools import cache

from cryptography.fernet import Fernet, MultiFernet
from django.apps import apps
from django.conf import settings
from django.db.models import Field, Model

from turing.core.keyfiles import read_or_create


class KeyMissing(Exception):
    pass


@cache
def keyring() -> MultiFernet:
    """The first key encrypts; all decrypt."""
    keys = settings.ENCRYPTION_KEYS or [read_or_create(settings.DATA_DIR / KEY_FILE, _first_key)]
    return MultiFernet([Fernet(key.strip()) for key in keys])


KEY_FILE = "encryption.key"


def encrypted_fields() -> Iterator[tuple[type[Model], "Field[str, str]"]]:
    for model in apps.get_models():
        for field in model._meta.fields:
            if getattr(field, "encrypted", False):
                yield model, field


def _first_key() -> str:
    if any(
        model._base_manager.exclude(**{field.name: ""}).exists()
        for model, field in encrypted_fields()
    ):
        raise KeyMissing(
            f"The database holds secrets, but {settings.DATA_DIR / KEY_FILE} is gone. Restore "
            "it, or set TURING_ENCRYPTION_KEYS to the old key, or to a new one and enter the "
            "secrets again."
        )
    return Fernet.generate_key().decode()
