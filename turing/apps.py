"""The assembly app: commands, pages that span apps, and checks of the installation."""

from importlib import metadata
from typing import Any

from cryptography.fernet import Fernet
from django.apps import AppConfig
from django.conf import settings
from django.contrib.admin import apps as admin
from django.core import checks

# The tag of the checks that can fail on one machine and pass on another.
INSTALLATION = "installation"


class AdminConfig(admin.SimpleAdminConfig):
    """Leaves finding the pages to `urls.py`, so that serving and jobs start without them."""

    default = False
    default_site = "turing.site.TuringAdminSite"


class TuringConfig(AppConfig):
    name = "turing"

    def ready(self) -> None:
        from turing import audited

        audited.watch_all()
        checks.register(check_agents_package, INSTALLATION)
        checks.register(check_encryption_keys, INSTALLATION)
        checks.register(check_plugins, INSTALLATION)


def check_agents_package(**kwargs: Any) -> list[checks.Error]:
    if not any(metadata.distributions(name="openai-agents")):
        return []
    return [
        checks.Error(
            "openai-agents is installed here. Its package is named `agents`, as one of Turing's "
            "is, so each breaks the other.",
            hint="Install Turing in an environment of its own. Clients reach it over HTTP.",
            id="turing.E001",
        )
    ]


def check_encryption_keys(**kwargs: Any) -> list[checks.Error]:
    errors = []
    for number, key in enumerate(settings.ENCRYPTION_KEYS, 1):
        try:
            Fernet(key)
        except ValueError:
            errors.append(
                checks.Error(
                    f"Key {number} of TURING_ENCRYPTION_KEYS is not 32 bytes in URL-safe base64.",
                    hint="`turing newkey` prints a valid key.",
                    id="turing.E002",
                )
            )
    return errors


def check_plugins(**kwargs: Any) -> list[checks.Error]:
    """A broken plugin of these kinds would fail every model call."""
    from capabilities.registry import registry
    from llm_instances.vendors import vendors
    from llm_instances.wires import wires

    try:
        for load in (registry, vendors, wires):
            load()
    except Exception as error:
        message = f"A plugin cannot be loaded ({type(error).__name__}: {error})."
        return [checks.Error(message, hint="Mend its package, or remove it.", id="turing.E003")]
    return []
