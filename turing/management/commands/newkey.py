from typing import Any

from cryptography.fernet import Fernet
from django.core.management import BaseCommand


class Command(BaseCommand):
    help = "Print a new key for TURING_ENCRYPTION_KEYS. Nothing is changed."
    requires_system_checks = ()

    def handle(self, *args: Any, **options: Any) -> str:
        return Fernet.generate_key().decode()
