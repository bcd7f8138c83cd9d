"""A vendor account's page: its bill beside the ledger, and its settings."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import admin, messages
from django.core.paginator import Paginator
from django.db.models import Max, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, QueryDict
from django.shortcuts import get_object_or_404
from django.urls import URLPattern, path
from django.views.decorators.http import require_POST

from llm_instances.billing import jobs
from llm_instances.billing.comparison import compare
from llm_instances.billing.models import VendorAccount, reporting_vendors
from llm_instances.billing.periods import DateRange, period
from llm_instances.models import LlmInstance
from turing.core.admin.cells import badge
from turing.core.admin.widgets import SearchSelectMultiple
from turing.core.admin.workbench import user_of
from turing.core.jobs import panel
from turing.core.problems import Problem, invalid

DAYS_PER_PAGE = 31


class PeriodForm(forms.Form):
    since = forms.DateField(required=False)
    until = forms.DateField(required=False)


class AccountForm(forms.ModelForm[VendorAccount]):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        labels = reporting_vendors()
        vendors = list(labels) if self.instance._state.adding else [self.instance.vendor]
        rows = LlmInstance.objects.filter(vendor__in=vendors)
        choices = {
            str(pk): f"{title} ({labels[vendor]}, {model})"
            for pk, title, vendor, model in rows.values_list("pk", "title", "vendor", "model_name")
        }
        for pk in self.instance.llm_instance_ids:
            choices.setdefault(pk, f"A deleted instance ({pk[:8]})")
        self.fields["llm_instance_ids"] = forms.MultipleChoiceField(
            label="Other instances",
            choices=choices,
            required=False,
            widget=SearchSelectMultiple,
            help_text="Those whose own API keys belong to this organization.",
        )


@admin.register(VendorAccount)
class VendorAccountAdmin(panel.JobPanelAdmin):
    form = AccountForm
    change_form_template = "billing/change_form.html"
    empty_text = (
        "With the admin key of an OpenAI or Anthropic account, Turing sets the vendor's bill "
        "beside its own ledger, so that spend outside Turing stands out."
    )
    fields = ("title", "provider_account", "llm_instance_ids", "daily", "slug")
    list_display = ("title", "provider_account", "imported_until", "last_import", "schedule")
    search_fields = ("title", "slug")

    def get_queryset(self, request: HttpRequest) -> QuerySet[VendorAccount]:
        accounts = VendorAccount.objects.annotate(latest=Max("days__day"))
        return accounts.prefetch_related("job", "provider_account").order_by("title", "slug")

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(require_POST(self.start_import))
        return [path("<uuid:pk>/import/", view, name="billing_import"), *super().get_urls()]

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        if original := context["original"]:
            try:
                days = _period(request.GET)
            except Problem as problem:
                days, context["bad_period"] = period(), problem.detail
            # After a failed submit, `original` holds what was typed and not what is stored.
            context["account"] = account = VendorAccount.objects.get(pk=original.pk)
            context["comparison"] = found = compare(account, days)
            context["days"] = Paginator(found.days, DAYS_PER_PAGE).get_page(request.GET.get("page"))
        return super().render_change_form(request, context, *args, **kwargs)

    def start_import(self, request: HttpRequest, pk: UUID) -> HttpResponse:
        user = user_of(request, "billing.change_vendoraccount")
        account = get_object_or_404(VendorAccount, pk=pk)
        page = account.get_absolute_url()
        try:
            jobs.start(account, days := _period(request.POST), user)
        except Problem as problem:
            messages.error(request, problem.detail)
            return HttpResponseRedirect(page)
        self.log_change(request, account, f"Started importing {days.since} to {days.until}.")
        return HttpResponseRedirect(f"{page}?since={days.since}&until={days.until}")

    @admin.display(description="Imported until", ordering="latest", empty_value="Nothing yet")
    def imported_until(self, account: Any) -> Any:
        return account.latest

    @admin.display(description="Last import")
    def last_import(self, account: VendorAccount) -> str:
        return badge(*panel.badge(account.job)) if account.job else "-"

    @admin.display(description="Imports", ordering="daily")
    def schedule(self, account: VendorAccount) -> str:
        return "Daily" if account.daily else "On request"


def _period(data: QueryDict) -> DateRange:
    form = PeriodForm(data)
    if not form.is_valid():
        raise invalid({name: list(map(str, causes)) for name, causes in form.errors.items()})
    return period(**form.cleaned_data)
