"""Everyone manages their own API tokens. A superuser can also revoke anyone's."""

from typing import Any, cast

from django.contrib import admin
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from turing.core.admin.base import ModelAdmin
from turing.core.models import Token


@admin.register(Token)
class TokenAdmin(ModelAdmin):
    add_fieldsets = ((None, {"fields": ("title",)}),)
    fields = ("title", "starts_with", "user", "created_at")
    list_display = ("__str__", "starts_with", "user", "created_at")
    list_select_related = ("user",)
    empty_text = "A token lets a script call the REST API with your permissions."

    def get_queryset(self, request: HttpRequest) -> QuerySet[Token]:
        user = cast(User, request.user)
        return Token.objects.all() if user.is_superuser else user.tokens.all()

    def has_module_permission(self, request: HttpRequest) -> bool:
        return request.user.is_staff

    def has_add_permission(self, request: HttpRequest) -> bool:
        return True

    def has_view_permission(self, request: HttpRequest, obj: Token | None = None) -> bool:
        return True

    def has_change_permission(self, request: HttpRequest, obj: Token | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Token | None = None) -> bool:
        return obj is None or request.user.is_superuser or obj.user_id == request.user.pk

    @admin.display
    def starts_with(self, token: Token) -> str:
        return f"{token.prefix}…"

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        obj.user = cast(User, request.user)
        vars(obj)["secret"] = obj.mint()

    def response_add(
        self, request: HttpRequest, obj: Token, post_url_continue: str | None = None
    ) -> HttpResponse:
        # Not a message after a redirect, which would put the secret in a cookie.
        context = {"title": "Your new token", "opts": self.opts, "secret": vars(obj)["secret"]}
        context |= self.admin_site.each_context(request)
        return render(request, "admin/core/token/minted.html", context)
