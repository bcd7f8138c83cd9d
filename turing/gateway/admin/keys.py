from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Prefetch, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from unfold import widgets

from llm_instances.budgets.models import Account
from turing.core.admin.base import ModelAdmin
from turing.gateway.models import Key
from turing.gateway.models.key import AGENT_PREFIX, BUDGET_PERIODS
from turing.gateway.routing import model_names
from turing.gateway.setups import setups


class KeyForm(forms.ModelForm[Key]):
    models_allowed = forms.MultipleChoiceField(
        label="Models",
        required=False,
        widget=widgets.UnfoldAdminSelect2MultipleWidget,
        help_text="Choose none to allow every route and instance.",
    )
    requests_per_minute = forms.IntegerField(
        min_value=0, max_value=10**9, required=False, widget=widgets.UnfoldAdminIntegerFieldWidget
    )
    budget_usd = forms.DecimalField(
        label="Budget in US dollars",
        min_value=0,
        max_digits=20,
        decimal_places=10,
        required=False,
        widget=widgets.UnfoldAdminDecimalFieldWidget,
    )
    budget_period = forms.ChoiceField(
        choices=BUDGET_PERIODS, widget=widgets.UnfoldAdminSelectWidget
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial.update({name: getattr(self.instance, name) for name in Key.LIMITS})
        if isinstance(field := self.fields.get("models_allowed"), forms.ChoiceField):
            # A name whose model is gone stays, or saving would widen the key.
            names = sorted({*model_names(), *self.instance.models_allowed})
            field.choices = [(name, name) for name in names]


@admin.register(Key)
class KeyAdmin(ModelAdmin):
    form = KeyForm
    empty_text = "A key lets any OpenAI or Anthropic client reach your models through /v1."
    autocomplete_fields = ("agents",)
    list_display = ("title", "starts_with", "state", "may_use", "limits", "spent")
    search_fields = ("title", "prefix")
    readonly_fields = ("set_up",)
    add_fieldsets: Any = (
        (None, {"fields": ("title", "models_allowed", "agents", "strict")}),
        ("Limits", {"fields": (*Key.LIMITS, "expires_at", "enabled")}),
    )
    fieldsets = (*add_fieldsets, ("Connect a client", {"fields": ("set_up",)}))

    def get_queryset(self, request: HttpRequest) -> QuerySet[Key]:
        current = Prefetch("budget__accounts", Account.objects.current())
        return Key.objects.prefetch_related("agents", "rate_limit", "budget", current)

    def get_object(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        if key := super().get_object(request, *args, **kwargs):
            key.site_url = request.build_absolute_uri("/")
        return key

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        if change:
            obj.save()
        else:
            obj.secret = obj.mint()
        obj.limit(*(form.cleaned_data[name] for name in Key.LIMITS))

    def response_add(
        self, request: HttpRequest, obj: Key, post_url_continue: str | None = None
    ) -> HttpResponse:
        secret = vars(obj)["secret"]
        context = {
            "title": "Your new gateway key",
            "opts": self.opts,
            "secret": secret,
            "setups": setups(request.build_absolute_uri("/"), secret, _a_model(obj)),
        }
        return render(
            request, "gateway/minted.html", context | self.admin_site.each_context(request)
        )

    @admin.display(description="Set-up")
    def set_up(self, key: Key) -> str:
        found = setups(vars(key)["site_url"], "YOUR_KEY", _a_model(key))
        return render_to_string("gateway/setups.html", {"setups": found})

    @admin.display
    def starts_with(self, key: Key) -> str:
        return f"{key.prefix}…"

    @admin.display
    def state(self, key: Key) -> str:
        return "Expired" if key.expired else "Active" if key.enabled else "Disabled"

    @admin.display
    def may_use(self, key: Key) -> str:
        return ", ".join([*(key.models_allowed or ["Every model"]), *_agents(key)])

    @admin.display
    def limits(self, key: Key) -> str:
        limits = filter(None, (key.budget, key.rate_limit))
        return ", ".join(f"{limit.allowance} per {limit.period}" for limit in limits) or "None"

    @admin.display(description="Budget spent")
    def spent(self, key: Key) -> str:
        return f"${sum(each.usd for each in key.budget.accounts.all()):,.2f}" if key.budget else ""


def _agents(key: Key) -> list[str]:
    return [AGENT_PREFIX + agent.slug for agent in key.agents.all()]


def _a_model(key: Key) -> str:
    return next(iter([*_agents(key), *filter(key.may_use, model_names())]), "MODEL")
