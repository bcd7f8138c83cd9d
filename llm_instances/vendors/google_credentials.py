"""Access tokens from Google's standard credentials, fetched off the event loop."""

import asyncio
import threading
from functools import cache
from typing import Any

from llm_instances.wires.errors import ProviderError

SCOPES = ("https://www.googleapis.com/auth/cloud-platform",)
FIX = "Set GOOGLE_APPLICATION_CREDENTIALS on the server, or give the instance a key."


class StandardCredentials:
    def __init__(self) -> None:
        self._credentials: Any = None
        self._lock = threading.Lock()

    async def headers(self) -> dict[str, str]:
        if not (self._credentials and self._credentials.valid):
            await asyncio.to_thread(self._refresh)
        headers: dict[str, str] = {}
        self._credentials.apply(headers)
        return headers

    def _refresh(self) -> None:
        import google.auth
        from google.auth.exceptions import GoogleAuthError, TransportError
        from google.auth.transport.requests import Request

        with self._lock:
            try:
                self._credentials = self._credentials or google.auth.default(SCOPES)[0]
                if not self._credentials.valid:
                    self._credentials.refresh(Request())
            except TransportError as error:
                message = f"Could not reach Google's token service: {error}"
                raise ProviderError(message, 503, code="unreachable") from None
            except GoogleAuthError as error:
                message = f"Google's standard credentials gave no token: {error} {FIX}"
                raise ProviderError(message, 401, code="no_credentials") from None


@cache
def standard_credentials() -> StandardCredentials:
    return StandardCredentials()
