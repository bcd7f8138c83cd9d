"""The list of provider accounts, and each one's page."""

import json
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import ValidationError
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, render
from django.template.defaultfilters import pluralize
from django.urls import URLPattern, path
from unfold.widgets import UnfoldAdminTextareaWidget

from llm_instances import checks
from llm_instances.admin.form import VendorForm
from llm_instances.models import LlmInstance, ProviderAccount
from llm_instances.vendors.base import Vendor
from llm_instances.wires.errors import ProviderError
from llm_instances.wires.usage_reports import REPORTS
from turing.core.admin.base import ModelAdmin
from turing.core.admin.fields import SecretMixin
from turing.core.admin.workbench import user_of
from turing.core.masking import MASK, is_mask

FIELDS = ("vendor", "title", "api_key", "url", "headers", "admin_key", "slug")


class HeadersField(SecretMixin, forms.CharField):
    """Takes a `Name: value` on each line."""

    widget = UnfoldAdminTextareaWidget(
        {"class": "t-code", "rows": 2, "spellcheck": "false", "placeholder": "Name: value"}
    )

    def to_python(self, value: Any) -> str:
        text = (value or "").strip()
        if not text or is_mask(text):
            return text
        lines = [line.partition(":") for line in text.split("\n") if line.strip()]
        if MASK in text or not all(colon for _, colon, _ in lines):
            raise ValidationError(
                "Enter all the headers, each as Name: value on its own line, without the mask."
            )
        headers = {name.strip(): content.strip() for name, _, content in lines}
        if len(headers) < len(lines):
            raise ValidationError("A header is named twice.")
        return json.dumps(headers)


class AccountForm(VendorForm[ProviderAccount]):
    class Meta:
        model = ProviderAccount
        fields = FIELDS
        help_texts = {"title": "The vendor's name, if left empty."}

    def clean(self) -> None:
        super().clean()
        if self.chosen and not self.cleaned_data.get("title"):
            self.cleaned_data["title"] = self.chosen.label

    def has_login(self) -> bool:
        return super().has_login() or bool(self.cleaned_data.get("admin_key"))

    def fit(self, vendor: Vendor) -> None:
        super().fit(vendor)
        self.has_reports = vendor.id in REPORTS


@admin.register(ProviderAccount)
class ProviderAccountAdmin(ModelAdmin):
    form = AccountForm
    fields = FIELDS
    change_form_template = "llm_instances/account.html"
    empty_text = "An account holds a vendor's URL and key once, for any number of instances."
    list_display = ("title", "vendor_label", "url", "instance_count")
    search_fields = ("title", "slug", "vendor")

    def get_queryset(self, request: HttpRequest) -> QuerySet[ProviderAccount]:
        return ProviderAccount.objects.annotate(users=Count("instances")).order_by("title", "slug")

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.models_view)
        own = path("<uuid:pk>/models/", view, name="llm_instances_account_models")
        return [own, *super().get_urls()]

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name == "headers":
            hint = "Sent with every call, one on each line. Their values are kept as secrets."
            return HeadersField(label="Extra headers", required=False, help_text=hint)
        return super().formfield_for_dbfield(db_field, request, **kwargs)

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        if original := context["original"]:
            # After a failed submit, `original` holds what was typed and not what is stored.
            context["stored"] = ProviderAccount.objects.get(pk=original.pk)
        return super().render_change_form(request, context, *args, **kwargs)

    def response_add(
        self, request: HttpRequest, obj: ProviderAccount, post_url_continue: str | None = None
    ) -> HttpResponse:
        if "_save" not in request.POST or "_popup" in request.POST:
            usual: HttpResponse = super().response_add(request, obj, post_url_continue)
            return usual
        self.message_user(request, f"Added “{obj}”. Now add its models.", "success")
        return HttpResponseRedirect(obj.get_absolute_url())

    def models_view(self, request: HttpRequest, pk: UUID) -> HttpResponse:
        """List the provider's models, or add those that were ticked."""
        user_of(request, "llm_instances.add_llminstance")
        account = get_object_or_404(ProviderAccount, pk=pk)
        if request.method == "POST":
            self._add_models(request, account)
            return HttpResponseRedirect(account.get_absolute_url())
        had = set(account.instances.values_list("model_name", flat=True))
        context: dict[str, Any] = {"account": account, "had": had}
        try:
            context["models"] = checks.list_models(account.connection())
        except ProviderError as error:
            context["problem"] = error.message
        return render(request, "llm_instances/account_models.html", context)

    def _add_models(self, request: HttpRequest, account: ProviderAccount) -> None:
        try:
            added = LlmInstance.add_to(account, request.POST.getlist("models"))
        except ValidationError as error:
            messages.error(request, " ".join(["Nothing was added.", *error.messages]))
            return
        if added:
            count = f"{len(added)} instance{pluralize(len(added))}"
            messages.success(request, f"Added {count}, with every provider tool off.")
        else:
            messages.warning(request, "No new model was ticked.")

    @admin.display(description="Vendor", ordering="vendor")
    def vendor_label(self, account: ProviderAccount) -> str:
        return account.host.label

    @admin.display(description="Instances", ordering="users")
    def instance_count(self, account: Any) -> Any:
        return account.users
