"""Who is calling, and whether they may."""

from typing import Any

from django.contrib.auth.models import User
from rest_framework.authentication import BaseAuthentication
from rest_framework.permissions import BasePermission
from rest_framework.request import Request

from turing.core import auth
from turing.core.models.token import Token, digest

_VERBS = {"POST": "add", "PUT": "change", "PATCH": "change", "DELETE": "delete"}


class BearerAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, Token] | None:
        if not (secret := auth.bearer(request.headers.get("authorization", ""))):
            return None
        token = auth.find_token(digest(secret))
        # Here and not among the permissions, which a view can replace.
        view = (request.parser_context or {}).get("view")
        needed = getattr(view, "action", None) in getattr(view, "chat_actions", ())
        return auth.user_for_token(token, for_its_chats=needed), token

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class ModelPermissions(BasePermission):
    """Django's permission for the method, on the model of the view's `queryset`.

    A view's `permissions` names another one, by action. Its `own_permission` also lets people
    in, whom the view keeps to their own rows.
    """

    def has_permission(self, request: Request, view: Any) -> bool:
        if not isinstance(request.user, User):
            return False
        if (own := getattr(view, "own_permission", "")) and request.user.has_perm(own):
            return True
        if request.method in view.allowed_methods:
            usual = auth.permission_to(_VERBS.get(str(request.method), "view"), view.queryset.model)
            auth.require(request.user, getattr(view, "permissions", {}).get(view.action, usual))
        return True
