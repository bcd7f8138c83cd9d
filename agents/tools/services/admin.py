"""Services: operators edit and test them, and authors read them."""

from typing import cast

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import URLPattern, path
from django.views.decorators.http import require_POST

from agents.tools.services import checks
from agents.tools.services.forms import FIELDS, ServiceForm
from agents.tools.services.models import Service
from turing.core.admin.base import ModelAdmin
from turing.core.admin.drafts import errors_of, row_to_edit


@admin.register(Service)
class ServiceAdmin(ModelAdmin):
    form = ServiceForm
    fields = FIELDS
    change_form_template = "services/change_form.html"
    empty_text = "Web search, image search, DSL search and speech each call a service."
    delete_text = "A tool that is set to use it stops working, until you give it another."
    list_display = ("title", "slug", "kind", "host", "enabled")
    search_fields = ("title", "slug", "url")

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(require_POST(self.try_draft))
        return [path("draft/test/", view, name="services_test"), *super().get_urls()]

    def try_draft(self, request: HttpRequest) -> HttpResponse:
        """Test the form as it stands, without saving it."""
        service = row_to_edit(self, request, request.POST.get("service", ""))
        form = cast(ServiceForm, self.get_form(request, service)(request.POST, instance=service))
        if form.is_valid():
            result = checks.test_service(form.instance, request.user.pk)
        else:
            result = {"ok": False, "message": " ".join(errors_of(form, form.options))}
        return render(request, "llm_instances/test_result.html", result)
