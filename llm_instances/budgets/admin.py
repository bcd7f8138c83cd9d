from typing import Any

from django import forms
from django.apps import apps
from django.contrib import admin
from django.db.models import Prefetch, QuerySet
from django.http import HttpRequest
from django.utils.formats import date_format
from django.utils.html import format_html
from django.utils.timezone import localtime
from unfold.widgets import UnfoldAdminSelectWidget

from llm_instances.budgets.accounts import share_used
from llm_instances.budgets.models import SUBJECT_MODELS, Account, Budget, Scope, name_subjects
from turing.core.admin.base import ModelAdmin


class BudgetForm(forms.ModelForm[Budget]):
    """One dropdown chooses both the scope and the subject."""

    whose = forms.ChoiceField()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        choices: list[Any] = [(Scope.INSTALL, Scope.INSTALL.label)]
        for kind, model in SUBJECT_MODELS.items():
            rows = [(f"{kind} {row.pk}", str(row)) for row in apps.get_model(model).objects.all()]
            choices.append((kind.label, [(kind, f"Each {kind.label.lower()}"), *rows]))
        choices.append((Scope.END_USER, "Each end user, or the one named below"))
        self.fields["whose"] = forms.ChoiceField(
            label="For", choices=choices, widget=UnfoldAdminSelectWidget
        )
        scope, subject = self.instance.scope, self.instance.subject
        self.initial["whose"] = scope
        if scope != Scope.END_USER:
            self.initial.update({"whose": f"{scope} {subject}".strip(), "subject": ""})
        if self.instance.max_usd is not None:
            self.initial["max_usd"] = f"{self.instance.max_usd.normalize():f}"
        if field := self.fields.get("subject"):
            field.label, field.help_text = "End user", "Only for one end user's budget."

    def clean(self) -> dict[str, Any]:
        self.instance.scope, _, subject = self.cleaned_data.get("whose", "").partition(" ")
        if self.instance.scope != Scope.END_USER:
            self.cleaned_data["subject"] = subject
        twins = Budget.objects.exclude(pk=self.instance.pk).filter(scope=self.instance.scope)
        if twins.filter(**{n: self.cleaned_data.get(n) for n in ("subject", "period")}).exists():
            self.add_error("period", "There is already a budget for this subject and period.")
        return self.cleaned_data


@admin.register(Budget)
class BudgetAdmin(ModelAdmin):
    form = BudgetForm
    empty_text = (
        "A budget caps dollars, tokens or calls in a period. By the minute, it limits rate."
    )
    list_display = ("whose", "allowance", "period", "used")
    list_filter = ("scope", "period")
    list_per_page = 50
    fieldsets = (
        (None, {"fields": ("whose", "subject", "period")}),
        ("At most", {"fields": ("max_usd", "max_tokens", "max_requests")}),
        (None, {"fields": ("warn_at_percent", "allow_unpriced")}),
    )

    def get_queryset(self, request: HttpRequest) -> QuerySet[Budget]:
        busiest = Prefetch("accounts", Account.objects.current()[:1], "busiest")
        return Budget.objects.prefetch_related(busiest)

    def get_object(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        if budget := super().get_object(request, *args, **kwargs):
            name_subjects([budget])
        return budget

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        changelist = super().get_changelist_instance(request)
        name_subjects(changelist.result_list)
        return changelist

    @admin.display(description="For")
    def whose(self, budget: Budget) -> str:
        return budget.whose[0].upper() + budget.whose[1:]

    @admin.display(description="Used")
    def used(self, budget: Budget) -> str:
        if not (accounts := vars(budget)["busiest"]):
            return "No call yet"
        percent = int(100 * share_used(accounts[0]))
        tone = "t-caution" if percent >= budget.warn_at_percent else "t-active"
        return format_html(
            '<span class="t-badge {}">{}%</span> {}until {}',
            "t-dropped" if percent >= 100 else tone,
            percent,
            "" if budget.subject or budget.scope == Scope.INSTALL else "by the busiest, ",
            date_format(localtime(accounts[0].resets_at), "j M, H:i"),
        )
