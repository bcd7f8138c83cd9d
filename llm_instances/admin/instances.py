"""The list of instances, and each one's page."""

from typing import Any

from django.apps import apps
from django.contrib import admin
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html
from django.utils.text import capfirst

from capabilities.registry import rows_for
from llm_instances import checks
from llm_instances.admin import drafts, gates
from llm_instances.admin.form import FIELDS, InstanceForm
from llm_instances.admin.gate_rows import sections
from llm_instances.admin.matrix import views as matrix
from llm_instances.dependants import stranded_without
from llm_instances.models import CONNECTION, LlmInstance
from llm_instances.usage.links import ledger
from llm_instances.vendors import vendors
from turing.core.admin.base import ModelAdmin
from turing.core.admin.cells import badges, link
from turing.core.admin.workbench import user_of
from turing.core.in_use import names_for
from turing.core.visibility import among_visible, visible

AGENTS_SHOWN = 8


@admin.register(LlmInstance)
class LlmInstanceAdmin(ModelAdmin):
    form = InstanceForm
    fields = FIELDS
    change_form_template = "llm_instances/change_form.html"
    list_display = ("title", "vendor_label", "model_name", "open_gates", "agent_count", "enabled")
    list_filter = ("vendor", "enabled")
    delete_text = "Its calls stay in Usage."
    ordering = ("title", "slug")
    search_fields = ("title", "slug", "model_name", "vendor")
    empty_text = "An instance is one model at one endpoint, with its key and its gates."

    def get_queryset(self, request: HttpRequest) -> QuerySet[LlmInstance]:
        seen = among_visible("bindings", apps.get_model("agents.Binding"), request.user)
        counted = LlmInstance.objects.annotate(users=Count("bindings", filter=seen))
        return counted.prefetch_related(*CONNECTION).order_by(*self.ordering)

    def get_urls(self) -> list[URLPattern]:
        views: dict[str, tuple[str, Any]] = {
            "url": ("draft/url/", drafts.show_url),
            "models": ("draft/models/", drafts.list_models),
            "test": ("draft/test/", drafts.try_connection),
            "matrix": ("matrix/", matrix.show),
            "switch": ("matrix/switch/", matrix.switch),
            "toggle": ("<uuid:pk>/gate/<str:key>/", gates.toggle),
            "configure": ("<uuid:pk>/gate/<str:key>/config/", gates.configure),
        }
        extra = {"model_admin": self}
        own = [
            path(route, self.admin_site.admin_view(view), extra, f"llm_instances_{name}")
            for name, (route, view) in views.items()
        ]
        return [*own, *super().get_urls()]

    @admin.display(description="Vendor", ordering="vendor")
    def vendor_label(self, instance: LlmInstance) -> str:
        vendor = vendors().get(instance.vendor)
        return vendor.label if vendor else f"{instance.vendor} (not installed)"

    @admin.display(description="Open gates")
    def open_gates(self, instance: LlmInstance) -> str:
        if instance.vendor not in vendors():
            return ""
        target = instance.connection().target
        rows = rows_for(target)
        shown = [(c.label, "t-active") for c in rows if c.is_native_tool and c.allowed(target)]
        if vetoes := sum(not (c.is_native_tool or c.allowed(target)) for c in rows):
            shown.append((f"{vetoes} vetoed", "t-dropped"))
        return format_html('<a href="{}">{}</a>', target.page, badges(shown or [("None", "")]))

    @admin.display(description="Agents", ordering="users")
    def agent_count(self, instance: Any) -> str:
        return link(_its_agents(instance), instance.users) if instance.users else "0"

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        context["show_save_and_add_another"] = False
        if original := context["original"]:
            # After a failed submit, `original` holds what was typed and not what is stored.
            stored = self.get_queryset(request).get(pk=original.pk)
            context["stored"] = stored
            context["vendor_label"] = self.vendor_label(stored)
            bindings = visible(stored.bindings.select_related("agent"), request.user)
            context["bindings"] = bindings[:AGENTS_SHOWN]
            context["agents_url"] = _its_agents(stored)
            context["usage_url"] = ledger({"llm_instance_id": str(stored.pk)})
            if stored.vendor in vendors():
                connection = stored.connection()
                context["fault"], context["url"] = connection.fault, checks.chat_url(connection)
                context["sections"] = sections(stored)
        else:
            context["show_save_and_continue"] = False
        return super().render_change_form(request, context, *args, **kwargs)

    def save_warnings(self, request: HttpRequest, form: Any) -> list[str]:
        if form.adding or form.instance.enabled or not form.initial["enabled"]:
            return []
        stranded = names_for(set(stranded_without(form.instance)), user_of(request))
        warnings = [
            f"{capfirst(name)} has no other enabled instance, and will stop answering."
            for name, _ in stranded[:AGENTS_SHOWN]
        ]
        rest = len(stranded) - len(warnings)
        return [*warnings, f"So will {rest:,} more."] if rest else warnings

    def construct_change_message(
        self, request: HttpRequest, form: Any, formsets: Any, add: bool = False
    ) -> list[dict[str, Any]]:
        message: list[Any] = super().construct_change_message(request, form, formsets, add)
        if not add and form.options.changed_data:
            labels = [form.options[name].label for name in form.options.changed_data]
            message.append({"changed": {"fields": labels}})
        return message

    def response_add(
        self, request: HttpRequest, obj: LlmInstance, post_url_continue: str | None = None
    ) -> HttpResponse:
        if "_popup" in request.POST:
            popup: HttpResponse = super().response_add(request, obj, post_url_continue)
            return popup
        self.message_user(request, f"Added “{obj}”. Now switch on what it may do.", "success")
        return HttpResponseRedirect(obj.connection().page)


def _its_agents(instance: LlmInstance) -> str:
    return f"{reverse('admin:agents_agent_changelist')}?instances__id__exact={instance.pk}"
