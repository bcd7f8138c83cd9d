"""Microsoft Entra tokens, for an application with a secret or for the server's own identity."""

import asyncio
import threading
import time
from functools import lru_cache
from typing import Any

from llm_instances.vendors.base import Endpoint
from llm_instances.wires.errors import ProviderError

# A token is renewed this long before it ends.
MARGIN_SECONDS = 300
WAIT_SECONDS = 10


async def token_for(endpoint: Endpoint, usual_scope: str) -> str:
    who = map(endpoint.options.get, ("tenantId", "clientId", "authorityUrl"))
    scope = endpoint.options.get("scope") or usual_scope
    return await _login(endpoint.api_key, *who, scope).token()


class _Login:
    def __init__(
        self,
        secret: str,
        tenant: str | None,
        client: str | None,
        authority: str | None,
        scope: str,
    ) -> None:
        self._secret, self._tenant, self._client = secret, tenant or "", client
        self._authority, self._scope = authority, scope
        self._credential: Any = None
        self._token, self._renew_at = "", 0.0
        self._lock = threading.Lock()

    async def token(self) -> str:
        if time.time() > self._renew_at:
            await asyncio.to_thread(self._renew)
        return self._token

    def _renew(self) -> None:
        from azure.core.exceptions import AzureError

        with self._lock:
            if time.time() <= self._renew_at:  # another call has just renewed it
                return
            try:
                self._credential = self._credential or self._new_credential()
                self._token, ends = self._credential.get_token(self._scope)
            except (AzureError, ValueError) as error:
                message = f"Microsoft Entra gave no token: {error}"
                raise ProviderError(message, 401, code="no_credentials") from None
            self._renew_at = ends - MARGIN_SECONDS

    def _new_credential(self) -> Any:
        from azure.identity import ClientSecretCredential, DefaultAzureCredential

        options: dict[str, Any] = {
            # It would ask the public cloud about an authority that the operator has chosen.
            "disable_instance_discovery": True,
            "connection_timeout": WAIT_SECONDS,
            "read_timeout": WAIT_SECONDS,
            "retry_total": 1,
        } | ({"authority": self._authority} if self._authority else {})
        if self._secret:
            return ClientSecretCredential(self._tenant, self._client or "", self._secret, **options)
        if self._client:
            options["managed_identity_client_id"] = self._client
        return DefaultAzureCredential(**options)


_login = lru_cache(256)(_Login)
