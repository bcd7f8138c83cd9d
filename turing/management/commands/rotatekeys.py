from contextlib import suppress
from typing import Any

from cryptography.fernet import InvalidToken
from django.conf import settings
from django.core.management import BaseCommand, CommandError
from django.db import transaction
from django.db.models import QuerySet

from agents.models import SearchEntry, Turn
from turing.core.encryption import KEY_FILE, encrypted_fields, keyring, rows_with_secret
from turing.core.fields import UnreadableSecret
from turing.gateway.models import CarriedState, SavedResponse
from turing.management.database import require_database

BATCH = 200
_EXCHANGES = Turn.objects.exclude(conversation__key_id="")
SEALED: tuple[tuple[QuerySet[Any], str], ...] = (
    (CarriedState.objects.all(), "sealed"),
    (SavedResponse.objects.all(), "sealed_turn"),
    (SavedResponse.objects.all(), "sealed_response"),
    (_EXCHANGES, "messages_json"),
    (_EXCHANGES, "reply_json"),
)


class Command(BaseCommand):
    help = "Encrypt everything again with the first key of TURING_ENCRYPTION_KEYS."

    def handle(self, *args: Any, **options: Any) -> str:
        if not settings.ENCRYPTION_KEYS:
            raise CommandError(
                "Set TURING_ENCRYPTION_KEYS to a key from `turing newkey`, a comma, and the key in "
                f"{settings.DATA_DIR / KEY_FILE}. Restart every process with it, then run this."
            )
        require_database()
        secrets = self.rotate_secrets()
        states = sum(self.rotate_states(rows, field) for rows, field in SEALED)
        SearchEntry.objects.update(stale=True)  # their hashes are keyed
        return (
            f"Now under the first key: {secrets} secrets and {states} gateway states. The other "
            "keys can go, but older backups still need them."
        )

    @transaction.atomic
    def rotate_secrets(self) -> int:
        moved, locked = 0, []
        for model, field in encrypted_fields():
            if model._meta.proxy:
                continue
            rows = rows_with_secret(model, field).order_by()
            for pk, secret in rows.select_for_update().values_list("pk", field.name):
                if isinstance(secret, UnreadableSecret):
                    locked.append(f"the {model._meta.verbose_name} “{rows.get(pk=pk)}”")
                else:
                    moved += rows.filter(pk=pk).update(**{field.name: secret})
        if locked:
            raise CommandError(
                f"Nothing was changed. No key opens the secrets of {', '.join(locked)}. Add the "
                "old key to TURING_ENCRYPTION_KEYS, or enter them again."
            )
        return moved

    def rotate_states(self, rows: QuerySet[Any], field: str) -> int:
        """Re-encrypt the gateway's states, in batches because it is writing meanwhile."""
        moved, left = 0, (states := rows.order_by("pk"))
        while batch := list(left.values_list("pk", field)[:BATCH]):
            with transaction.atomic():
                for pk, sealed in batch:
                    # The gateway, too, treats a state that it cannot open as absent.
                    with suppress(InvalidToken):
                        unchanged = states.filter(pk=pk, **{field: sealed})
                        moved += unchanged.update(**{field: keyring().rotate(sealed).decode()})
            left = states.filter(pk__gt=batch[-1][0])
        return moved
