"""Who is calling. Django's views and the ASGI endpoints both ask here."""

from django.contrib.auth.models import User
from django.db.models import Model

from turing.core.models import Token
from turing.core.problems import Problem
from turing.core.times import zoned


def unauthenticated(detail: str = "Send `Authorization: Bearer TOKEN`, or log in.") -> Problem:
    return Problem(401, "not_authenticated", detail, headers={"www-authenticate": "Bearer"})


def bearer(authorization: str) -> str:
    """The token in an Authorization header, or "" if it holds none."""
    scheme, _, token = authorization.partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def find_token(digest: str) -> Token:
    token = Token.objects.select_related("user").filter(digest=digest, user__is_active=True).first()
    if token is None:
        raise unauthenticated("This token is not valid. `turing token USER` prints a new one.")
    return token


def user_for_token(token: Token, *, for_its_chats: bool) -> User:
    """The token's user. Expiry and scope are checked on each request, as tokens are cached."""
    if token.expires_at and token.expired:
        raise unauthenticated(f"This token expired at {zoned(token.expires_at)}.")
    if token.chat_only and not for_its_chats:
        detail = "This token can only chat with the agents that it was made for."
        raise Problem(403, "permission_denied", detail)
    return token.user


def require(user: User, permission: str) -> None:
    """Raise a 403 problem unless the user has the permission."""
    if not user.has_perm(permission):
        detail = f"This needs the permission {permission}. An admin can give you a role with it."
        raise Problem(403, "permission_denied", detail)


def permission_to(verb: str, model: type[Model]) -> str:
    """The name of a model's usual permission, such as "agents.view_agent"."""
    return f"{model._meta.app_label}.{verb}_{model._meta.model_name}"
