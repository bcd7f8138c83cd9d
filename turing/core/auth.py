"""Who is calling. Django's views and the ASGI endpoints both ask here."""

from django.contrib.auth.models import User

from turing.core.problems import Problem


def unauthenticated(detail: str) -> Problem:
    return Problem(401, "not_authenticated", detail, headers={"www-authenticate": "Bearer"})


def bearer(authorization: str) -> str:
    """The token in an Authorization header, or "" if it holds none."""
    scheme, _, token = authorization.partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def token_user(digest: str) -> User:
    user = User.objects.filter(tokens__digest=digest, is_active=True).first()
    if user is None:
        raise unauthenticated("This token is not valid. `turing token USER` prints a new one.")
    return user


def require(user: User, permission: str) -> None:
    if not user.has_perm(permission):
        detail = f"This needs the permission {permission}. An admin can give you a role with it."
        raise Problem(403, "permission_denied", detail)
