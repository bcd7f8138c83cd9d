"""Everyone manages their own API tokens. A superuser can also revoke anyone's."""

from datetime import timedelta
from typing import Any, cast

from django import forms
from django.contrib import admin
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from unfold.widgets import UnfoldAdminCheckboxSelectMultipleWidget, UnfoldAdminSelectWidget

from turing.core.admin.base import ModelAdmin
from turing.core.models.token import Token, agent_model


class TokenForm(forms.ModelForm[Token]):
    days = forms.TypedChoiceField(
        label="Expires",
        choices=[("", "Never"), *((days, f"In {days} days") for days in (7, 30, 90, 365))],
        coerce=int,
        initial=90,
        required=False,
        widget=UnfoldAdminSelectWidget,
    )
    agents: "forms.ModelMultipleChoiceField[Any]" = forms.ModelMultipleChoiceField(
        agent_model().objects.only("title"),
        label="Only to chat with",
        help_text="Tick none for a token that can do all that you can.",
        required=False,
        widget=UnfoldAdminCheckboxSelectMultipleWidget,
    )


@admin.register(Token)
class TokenAdmin(ModelAdmin):
    form = TokenForm
    fields = ("title", "starts_with", "user", "reach", "expiry", "created_at")
    list_display = ("__str__", "starts_with", "user", "reach", "expiry", "created_at")
    list_select_related = ("user",)
    empty_text = "A token lets a script call the REST API with your permissions."

    def get_queryset(self, request: HttpRequest) -> QuerySet[Token]:
        user = cast(User, request.user)
        return Token.objects.all() if user.is_superuser else user.tokens.all()

    def get_fields(self, request: HttpRequest, obj: Token | None = None) -> Any:
        may_chat = request.user.has_perm("agents.chat_with_agent")
        return self.fields if obj else ("title", "days", *["agents"] * may_chat)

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

    @admin.display(description="May")
    def reach(self, token: Token) -> str:
        if not token.chat_only:
            return "Do all that its user may"
        titles = (
            agent_model().objects.filter(pk__in=token.agent_ids).values_list("title", flat=True)
        )
        return f"Chat with {', '.join(titles)}" if titles else "Do nothing: its agents are deleted"

    @admin.display(description="Expires")
    def expiry(self, token: Token) -> str:
        if token.expires_at is None:
            return "Never"
        return (
            "Expired" if token.expired else f"{timezone.localtime(token.expires_at):%Y-%m-%d %H:%M}"
        )

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        obj.user = cast(User, request.user)
        obj.agent_ids = [str(agent.pk) for agent in form.cleaned_data["agents"]] or None
        if days := form.cleaned_data["days"]:
            obj.expires_at = timezone.now() + timedelta(days)
        vars(obj)["secret"] = obj.mint()

    def response_add(
        self, request: HttpRequest, obj: Token, post_url_continue: str | None = None
    ) -> HttpResponse:
        # Not a message after a redirect, which would put the secret in a cookie.
        context = {"title": "Your new token", "opts": self.opts, "secret": vars(obj)["secret"]}
        context["example"] = "agent/available" if obj.chat_only else "token"
        context |= self.admin_site.each_context(request)
        return render(request, "admin/core/token/minted.html", context)
