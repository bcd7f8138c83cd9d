"""Items whose `encrypted_content` is Turing's own, for a client to hold and send back."""

from dataclasses import dataclass
from typing import Generic, TypeVar

import msgspec
from cryptography.fernet import InvalidToken

from capabilities.messages import Json
from turing.core.encryption import encrypt, keyring

T = TypeVar("T")


@dataclass(frozen=True)
class SealedItems(Generic[T]):
    """The items of one type that hold a `content`."""

    item_type: str
    prefix: str  # tells ours from a provider's own, since clients may drop an item's id
    content: type[T]

    def make(self, content: T, **fields: object) -> Json:
        sealed = self.prefix + encrypt(msgspec.json.encode(content))
        return {"type": self.item_type, **fields, "encrypted_content": sealed}

    def includes(self, item: Json) -> bool:
        is_of_type = item.get("type") == self.item_type
        return is_of_type and str(item.get("encrypted_content")).startswith(self.prefix)

    def open(self, item: Json) -> T | None:
        """What an item holds. None if it was changed, or if no encryption key opens it."""
        try:
            opened = keyring().decrypt(item["encrypted_content"].removeprefix(self.prefix))
            return msgspec.json.decode(opened, type=self.content)
        except (InvalidToken, ValueError):
            return None
