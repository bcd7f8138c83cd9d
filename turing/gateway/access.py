"""Which key is calling, and whether it may use the model that it names."""

import re
from functools import partial
from urllib.parse import parse_qs

from django.db.models import Prefetch, prefetch_related_objects

from turing.core import auth, config_cache
from turing.core.models.token import digest
from turing.core.problems import Problem
from turing.core.times import zoned
from turing.core.web.exchange import Exchange
from turing.gateway import owners
from turing.gateway.models import Key
from turing.gateway.models.key import SHORTEST
from turing.gateway.models.route import Names

_GOOGLE_METHOD = re.compile(r"/v1/models/.+:\w+")


async def authenticate(exchange: Exchange) -> Key:
    headers = exchange.headers
    secret = (
        headers.get("x-api-key")
        or headers.get("x-goog-api-key")
        or headers.get("api-key")
        or auth.bearer(headers.get("authorization", ""))
        or _in_query(exchange)
    )
    if not secret:
        raise _refused(
            "Send a gateway key, as a bearer token or in x-api-key, x-goog-api-key or api-key."
        )
    # A key that was registered by its hash may be one that anybody could guess.
    hashed = digest(secret) if len(secret := secret.strip()) >= SHORTEST else ""
    key = await config_cache.cached(("key", hashed), partial(_key, hashed))
    if key.expires_at and key.expired:
        raise _refused(f"This gateway key expired on {zoned(key.expires_at)}.")
    return key


def require_model(key: Key, model: str) -> None:
    if not key.may_use(model):
        detail = (
            f"This key may not use {model[:200]!r}. GET /v1/models lists what it may use, "
            "and an operator can add to that."
        )
        raise Problem(403, "model_not_allowed", detail)


def _in_query(exchange: Exchange) -> str:
    """Google's clients may send it as `?key=`. No other dialect puts it where proxies log it."""
    path, query = exchange.scope["path"], exchange.scope["query_string"].decode("latin-1")
    is_google = path.startswith(("/v1beta/", "/v1alpha/")) or _GOOGLE_METHOD.fullmatch(path)
    return parse_qs(query).get("key", [""])[0] if is_google else ""


def _key(hashed: str) -> Key:
    key = Key.objects.select_related("owner").filter(digest=hashed, enabled=True).first()
    if key is None:
        raise _refused("This is not a valid gateway key. An operator can make one in the admin.")
    if why := owners.why_unusable(key):
        raise _refused(f"This gateway key no longer works. {why}")
    # An agent that has been closed to the key since is as good as not granted.
    agents = Prefetch("agents", owners.agents_for(key))
    prefetch_related_objects([key], "routes", "instances", agents)
    if any(route.is_pattern for route in key.routes.all()):
        key.names = Names.read()
    config_cache.catch_up()  # or a key that another process just made would run without its budget
    return key


def _refused(detail: str) -> Problem:
    return Problem(401, "invalid_api_key", detail)
