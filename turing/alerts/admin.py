"""Alert channels: operators edit and test them, and viewers read them."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import URLPattern, path
from django.views.decorators.http import require_POST

from turing.alerts import senders
from turing.alerts.models import KIND_OF_FIELD, Channel, Security
from turing.core.admin.base import ModelAdmin
from turing.core.admin.drafts import errors_of, row_to_edit
from turing.core.admin.fields import ListFormField


class ChannelForm(forms.ModelForm[Channel]):
    recipients = ListFormField(required=False)

    def __init__(self, data: Any = None, *args: Any, **kwargs: Any) -> None:
        if data is not None:
            # The fields of other kinds are hidden, and may hold what was there before.
            data = data.copy()
            for name, kind in KIND_OF_FIELD.items():
                if kind != data.get("kind"):
                    data[name] = Security.STARTTLS if name == "smtp_security" else ""
        super().__init__(data, *args, **kwargs)


@admin.register(Channel)
class ChannelAdmin(ModelAdmin):
    form = ChannelForm
    fields = ("kind", "title", *KIND_OF_FIELD, "slug", "enabled")
    conditional_fields = {name: f"kind == '{kind}'" for name, kind in KIND_OF_FIELD.items()}
    change_form_template = "alerts/change_form.html"
    empty_text = "Add a webhook, Slack or email, to be told when To fix gains or loses an entry."
    list_display = ("title", "slug", "kind", "waiting", "enabled")
    search_fields = ("title", "slug")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Channel]:
        return Channel.objects.annotate(waiting=Count("deliveries")).order_by("title", "slug")

    @admin.display(description="Alerts waiting")
    def waiting(self, channel: Any) -> str:
        return f"{channel.waiting:,}"

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(require_POST(self.try_draft))
        return [path("draft/test/", view, name="alerts_test"), *super().get_urls()]

    def try_draft(self, request: HttpRequest) -> HttpResponse:
        """Test the form as it stands, without saving it."""
        channel = row_to_edit(self, request, request.POST.get("channel", ""))
        form = self.get_form(request, channel)(request.POST, instance=channel)
        if form.is_valid():
            result = senders.send_test(form.instance)
        else:
            result = {"ok": False, "message": " ".join(errors_of(form))}
        return render(request, "llm_instances/test_result.html", result)
