"""The admin pages of gateway keys and routes."""

from functools import partial
from typing import Any, cast

from django import forms
from django.contrib import admin
from django.contrib.auth.models import User
from django.db.models import F, Prefetch, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.defaultfilters import pluralize
from django.template.loader import render_to_string
from django.utils.html import format_html
from unfold import widgets
from unfold.admin import TabularInline
from unfold.forms import PaginationInlineFormSet

from agents.admin.guard_fields import LinesField
from agents.models import Agent
from llm_instances.budgets.models import Account
from llm_instances.budgets.report import BudgetUse
from llm_instances.connection import WILDCARD
from llm_instances.models import LlmInstance
from llm_instances.usage.links import last_days, ledger
from llm_instances.usage.tallies.counting import DAYS_KEPT, Dimension
from llm_instances.usage.tallies.reading import by_subject
from turing.core.admin.base import ModelAdmin
from turing.core.admin.cells import badge, link
from turing.core.admin.credentials import CredentialAdmin
from turing.core.admin.fields import SecretFormField
from turing.core.admin.widgets import SearchSelectMultiple
from turing.core.models import Team
from turing.core.money import dollars
from turing.core.roles import OWN_KEYS
from turing.core.visibility import visible
from turing.gateway import owners
from turing.gateway.grants import grants_for
from turing.gateway.models import Key, Route, RouteTarget
from turing.gateway.models.key import AGENT_PREFIX, BUDGET_PERIODS, SERVICE_HELP, VALUE_HELP
from turing.gateway.routing import model_names
from turing.gateway.snippets import client_snippets


def hidden_from(user: User, key: Key | None) -> set[str]:
    """The fields that are not this user's to set on this key."""
    if not owners.manages(user, key):
        return {"service", "provider_ids", "stores_responses", "value"}
    return {"service"} if key and not key._state.adding and key.is_service else set()


class KeyForm(forms.ModelForm[Key]):
    user: User  # who is filling it in

    service = forms.BooleanField(
        label="Service key",
        required=False,
        widget=widgets.UnfoldBooleanSwitchWidget,
        help_text=SERVICE_HELP,
    )
    value = SecretFormField(label="Existing value", required=False, help_text=VALUE_HELP)
    models_allowed = forms.MultipleChoiceField(
        label="Models",
        required=False,
        widget=SearchSelectMultiple,
        error_messages={"invalid_choice": "No model is called “%(value)s”. Choose from the list."},
        help_text="A new key with no model and no agent may use every route and instance.",
    )
    provider_ids = LinesField(
        "Provider ids", f"{Key._meta.get_field('provider_ids').help_text} One a line."
    )
    tags = LinesField("Tags", f"{Key._meta.get_field('tags').help_text} One a line.")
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
        self.initial["models_allowed"] = self.instance.models_allowed
        if self.instance._state.adding:
            self.initial["all_models"] = False
        # A declared field stays in the form when the page leaves it out.
        for name in hidden_from(self.user, self.instance):
            self.fields.pop(name, None)
        if isinstance(field := self.fields.get("models_allowed"), forms.ChoiceField):
            # One that is disabled stays, or saving would take it from the key.
            names = sorted({*model_names(patterns=True), *self.instance.models_allowed})
            field.choices = [(name, name) for name in names]
            # The rest stay valid choices, so that a refusal names the team's limit.
            if (allowed := _allowed_instances(self._possible_teams())) is not None:
                offered = {*model_names(allowed, patterns=True), *self.instance.models_allowed}
                field.widget.choices = [(name, name) for name in names if name in offered]

    def _possible_teams(self) -> QuerySet[Team]:
        if self.instance._state.adding:
            return visible(Team.objects.all(), self.user)
        return Team.objects.filter(pk=str(self.instance.team_id))

    def clean(self) -> None:
        super().clean()
        data = self.cleaned_data
        owners.assign(self.instance, self.user, data.get("service") or None)
        try:
            if data.get("value"):
                owners.register(self.instance, self.user, data["value"])
        except forms.ValidationError as error:
            self.add_error("value", error)
        if "models_allowed" not in data:
            return
        # On a new key, a box that is left alone says nothing.
        every = data["all_models"] or (None if self.instance._state.adding else False)
        try:
            self.grants = grants_for(
                self.instance,
                data["models_allowed"],
                every,
                has_agents=bool(data.get("agents")),
                user=self.user,
            )
        except forms.ValidationError as error:
            self.add_error("models_allowed", error)
        else:
            data["all_models"] = self.grants.all_models
        if data.keys() >= {"budget_usd", "budget_period"}:
            try:
                self.instance.check_budget(data["budget_usd"], data["budget_period"])
            except forms.ValidationError as error:
                self.add_error("budget_usd", error)

    def _post_clean(self) -> None:
        super()._post_clean()  # type: ignore[misc]
        try:
            if not self.errors:
                owners.check(self.instance, self.user, self.cleaned_data)
            if not self.errors and "models_allowed" in self.cleaned_data:
                self.grants.check(self.instance)
        except forms.ValidationError as error:
            for name, causes in error.message_dict.items():
                self.add_error(name if name in self.fields else None, forms.ValidationError(causes))


@admin.register(Key)
class KeyAdmin(CredentialAdmin):
    form = KeyForm
    empty_text = "A key lets any OpenAI or Anthropic client reach your models through /v1."
    list_display = (
        *("title", "starts_with", "belongs_to", "state"),
        *("may_use", "limits", "spent", "recent"),
    )
    list_filter = ("enabled", "strict")
    minted_template = "gateway/minted.html"
    search_fields = ("title", "prefix", "owner__username")
    readonly_fields = ("starts_with", "belongs_to", "spent", "recent", "set_up")
    add_fieldsets: Any = (
        (
            None,
            {"fields": ("title", "service", "models_allowed", "all_models", "agents", "strict")},
        ),
        ("Limits", {"fields": (*Key.LIMITS, "expires_at", "enabled")}),
        ("Responses", {"fields": ("stores_responses",), "classes": ("collapse",)}),
        ("Review", {"fields": ("review",)}),
        ("Chargeback", {"fields": ("tags",), "classes": ("collapse",)}),
        ("From another gateway", {"fields": ("value",), "classes": ("collapse",)}),
        ("At the provider", {"fields": ("provider_ids",), "classes": ("collapse",)}),
    )
    fieldsets = (
        (None, {"fields": (("starts_with", "belongs_to"), ("spent", "recent"))}),
        *add_fieldsets,
        ("Connect a client", {"fields": ("set_up",)}),
    )

    def get_queryset(self, request: HttpRequest) -> QuerySet[Key]:
        current = Prefetch("budget__accounts", Account.objects.current())
        agents = Prefetch("agents", Agent.objects.only("title", "slug"))
        instances = Prefetch("instances", LlmInstance.objects.only("title", "slug"))
        keys = Key.objects.select_related("owner", "rate_limit", "budget")
        return keys.prefetch_related("routes", instances, agents, current)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return super().has_add_permission(request) or _is_own(request, None)

    def has_view_permission(self, request: HttpRequest, obj: Key | None = None) -> bool:
        return super().has_view_permission(request, obj) or _is_own(request, obj)

    def has_change_permission(self, request: HttpRequest, obj: Key | None = None) -> bool:
        return super().has_change_permission(request, obj) or _is_own(request, obj)

    def has_delete_permission(self, request: HttpRequest, obj: Key | None = None) -> bool:
        return super().has_delete_permission(request, obj) or _is_own(request, obj)

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        hidden = hidden_from(cast(User, request.user), obj)
        if obj and not self.has_change_permission(request, obj):
            hidden = {"service", "value"}
        return [
            (title, options | {"fields": shown})
            for title, options in super().get_fieldsets(request, obj)
            if (shown := [name for name in options["fields"] if name not in hidden])
        ]

    def get_form(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        form = super().get_form(request, *args, **kwargs)
        form.user = request.user
        return form

    def get_autocomplete_fields(self, request: HttpRequest) -> Any:
        return ("agents",) if request.user.has_perm("agents.view_agent") else ()

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name == "agents" and not self.get_autocomplete_fields(request):
            return db_field.formfield(widget=SearchSelectMultiple)
        return super().formfield_for_dbfield(db_field, request, **kwargs)

    def prepare_rows(self, rows: list[Any], request: HttpRequest) -> None:
        used = by_subject(Dimension.KEY, DAYS_KEPT, {str(key.pk) for key in rows})
        for key in rows:
            key.site_url, key.used = request.build_absolute_uri("/"), used.get(str(key.pk))

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change or bool(obj.digest))
        form.grants.save(obj)
        obj.set_limits(*(form.cleaned_data[name] for name in Key.LIMITS))

    def response_add(
        self, request: HttpRequest, obj: Any, post_url_continue: str | None = None
    ) -> HttpResponse:
        if hasattr(obj, "secret"):
            return super().response_add(request, obj, post_url_continue)
        self.message_user(request, f"Added “{obj}”. Its existing value works here now.", "success")
        return HttpResponseRedirect(self.page_url("change", obj.pk))

    def minted_context(self, request: HttpRequest, obj: Key, secret: str) -> dict[str, Any]:
        return {"setups": _setups(obj, request.build_absolute_uri("/"), secret)}

    @admin.display(description="Set-up")
    def set_up(self, key: Key) -> str:
        found = _setups(key, vars(key)["site_url"], "YOUR_KEY")
        return render_to_string("gateway/setups.html", {"setups": found})

    @admin.display(description="Owner", ordering="owner__username")
    def belongs_to(self, key: Key) -> str:
        return str(key.owner or "Service key")

    @admin.display
    def state(self, key: Key) -> str:
        if key.expired:
            return badge("Expired", "t-dropped")
        return badge("Active", "t-active") if key.enabled else badge("Disabled")

    @admin.display
    def may_use(self, key: Key) -> str:
        models = ["Every model"] if key.all_models else key.models_allowed
        return ", ".join([*models, *_agents(key)]) or "Nothing"

    @admin.display
    def limits(self, key: Key) -> str:
        limits = filter(None, (key.budget, key.rate_limit))
        return ", ".join(f"{limit.allowance} per {limit.period}" for limit in limits) or "None"

    @admin.display(description="Budget spent")
    def spent(self, key: Key) -> str:
        if not key.budget:
            return "-"
        uses = [BudgetUse(account) for account in key.budget.accounts.all()]
        if not uses:
            return dollars(0)
        return format_html("{} {}", uses[0].share, link(uses[0].url, uses[0].spent))

    @admin.display(description=f"Last {DAYS_KEPT} days")
    def recent(self, key: Any) -> str:
        if not key.used:
            return "No call"
        calls = f"{key.used.calls:,} call{pluralize(key.used.calls)}"
        cost = dollars(key.used.cost_usd) + " or more" * bool(key.used.unpriced)
        url = ledger({"key_id": str(key.pk)} | last_days(DAYS_KEPT))
        return format_html('<div>{}<p class="t-muted">{}</p></div>', link(url, calls), cost)


def _is_own(request: HttpRequest, key: Key | None) -> bool:
    return request.user.has_perm(OWN_KEYS) and (key is None or key.owner_id == request.user.pk)


def _agents(key: Key) -> list[str]:
    return [AGENT_PREFIX + agent.slug for agent in key.agents.all()]


def _allowed_instances(teams: QuerySet[Team]) -> set[str] | None:
    """The ids of the instances that any of these teams may use. None for all."""
    links = list(teams.values_list("all_instances", "instance_links__instance"))
    return None if any(every for every, _ in links) else {str(pk) for _, pk in links if pk}


def _setups(key: Key, site_url: str, secret: str) -> dict[str, str]:
    """Snippets for what the key may use: a route if it has one, since that fails over."""
    allowed = _allowed_instances(Team.objects.filter(pk=str(key.team_id)))
    usable = [name for name in model_names(allowed, patterns=True) if key.may_use(name)]
    routed = set(Route.objects.values_list("model", flat=True))
    routes = [name for name in usable if name in routed and not key.skips_route(name)]
    names = sorted([*routes, *_agents(key), *usable], key=lambda name: WILDCARD in name)
    return client_snippets(site_url, secret, names[0]) if names else {}


class TargetFormSet(PaginationInlineFormSet):
    def clean(self) -> None:
        super().clean()
        if not any(self.errors):
            kept = [f for f in self.forms if f.cleaned_data and not f.cleaned_data.get("DELETE")]
            self.instance.check_targets(form.instance for form in kept)


class TargetInline(TabularInline):
    model = RouteTarget
    formset = TargetFormSet
    autocomplete_fields = ("instance",)
    extra = 0
    min_num = 1
    hide_title = True
    verbose_name = "instance"

    def get_formset(self, request: HttpRequest, obj: Any = None, **kwargs: Any) -> Any:
        formset = super().get_formset(request, obj, validate_min=True, **kwargs)
        # A table's cell has no label for a screen reader.
        for field in formset.form.base_fields.values():
            field.widget.attrs["aria-label"] = field.label
        return formset


@admin.register(Route)
class RouteAdmin(ModelAdmin):
    empty_text = "A route spreads one model name over several instances, and fails over among them."
    delete_text = "Keys lose it. A route that is given its name later is not theirs."
    inlines = (TargetInline,)
    list_display = ("model", "instances")
    search_fields = ("model",)
    autocomplete_fields = ("overflow_route",)
    readonly_fields = ("set_up",)
    add_fieldsets: Any = ((None, {"fields": ("model", "overflow_route")}),)
    fieldsets = (
        *add_fieldsets,
        ("Connect a client", {"fields": ("set_up",), "classes": ("collapse",)}),
    )

    def get_queryset(self, request: HttpRequest) -> QuerySet[Route]:
        targets = RouteTarget.objects.annotate(title=F("instance__title"))
        return Route.objects.prefetch_related(Prefetch("targets", targets))

    def prepare_rows(self, rows: list[Any], request: HttpRequest) -> None:
        for route in rows:
            # With the name as stored: a form with errors changes the row's own.
            route.setups = partial(
                client_snippets, request.build_absolute_uri("/"), "YOUR_KEY", route.model
            )

    @admin.display(description="Set-up")
    def set_up(self, route: Any) -> str:
        return render_to_string("gateway/setups.html", {"setups": route.setups()})

    @admin.display
    def instances(self, route: Any) -> str:
        tiers: dict[int, list[str]] = {}
        for target in route.targets.all():
            tiers.setdefault(target.priority, []).append(target.title)
        return ", then ".join(" or ".join(titles) for titles in tiers.values())
