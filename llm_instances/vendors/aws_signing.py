"""SigV4, with credentials from the standard AWS chain or an access key, and any role."""

from functools import cache, lru_cache, partial
from typing import Any

from llm_instances.vendors.base import Endpoint, Http
from llm_instances.wires.errors import ProviderError


def sign(endpoint: Endpoint, http: Http, payload: bytes, region: str, service: str) -> None:
    """Add a SigV4 signature to the headers. Blocks, as credentials may have to be fetched."""
    from botocore.auth import SigV4Auth
    from botocore.awsrequest import AWSRequest
    from botocore.exceptions import BotoCoreError, ClientError

    try:
        frozen = _credentials(endpoint, region).get_frozen_credentials()
    except (BotoCoreError, ClientError) as error:
        message = f"AWS gave no credentials to sign with: {error}."
        raise ProviderError(message, 401, code="no_credentials") from None
    request = AWSRequest(http.method, http.url, http.headers, payload)  # type: ignore[no-untyped-call]
    SigV4Auth(frozen, service, region).add_auth(request)  # type: ignore[no-untyped-call]
    http.headers.update(request.headers.items())


def _credentials(endpoint: Endpoint, region: str) -> Any:
    from botocore.credentials import Credentials
    from botocore.exceptions import NoCredentialsError

    options = endpoint.options
    key = (options["accessKeyId"], endpoint.api_key) if options.get("accessKeyId") else None
    own = Credentials(*key) if key else session().get_credentials()  # type: ignore[no-untyped-call]
    if own is None:
        raise NoCredentialsError
    if role := options.get("roleArn"):
        return _assumed(key or own, role, options.get("externalId"), region)
    return own


@lru_cache(256)
def _assumed(source: Any, role: str, external_id: str | None, region: str) -> Any:
    """A role's credentials, which renew themselves. `source` is credentials or an access key."""
    from botocore import credentials
    from botocore.config import Config

    api: Any = credentials
    brief = Config(connect_timeout=10, read_timeout=10, retries={"max_attempts": 1})  # type: ignore[no-untyped-call]
    fetcher = api.AssumeRoleCredentialFetcher(
        partial(session().create_client, region_name=region, config=brief),
        api.Credentials(*source) if isinstance(source, tuple) else source,
        role,
        {"RoleSessionName": "turing"} | ({"ExternalId": external_id} if external_id else {}),
    )
    return api.DeferredRefreshableCredentials(fetcher.fetch_credentials, "assume-role")


@cache
def session() -> Any:
    from botocore.session import Session

    return Session()  # type: ignore[no-untyped-call]
