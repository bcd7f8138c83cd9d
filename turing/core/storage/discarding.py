"""Delete a file once its row has gone, however long the bucket is away."""

from contextlib import suppress
from functools import partial

from django.conf import settings
from django.core.files.storage import storages
from django.db import transaction

from turing.core.models import DiscardedFile
from turing.core.storage import Unavailable


def discard(name: str | None, alias: str = "default") -> None:
    """Delete it when the transaction commits. A name that ends with a slash is a whole folder."""
    if not name:
        return
    if settings.S3_BUCKET:
        owed = DiscardedFile.objects.create(storage=alias, name=name)
        transaction.on_commit(partial(_try, owed))
    else:
        transaction.on_commit(partial(storages[alias].delete, name))


def delete(owed: DiscardedFile) -> None:
    storages[owed.storage].delete(owed.name)
    owed.delete()


def _try(owed: DiscardedFile) -> None:
    with suppress(Unavailable):  # a job tries again
        delete(owed)
