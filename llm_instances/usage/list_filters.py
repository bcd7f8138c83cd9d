"""The filters of the ledger's page."""

import re
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Any

from django.apps import apps
from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest, QueryDict

from capabilities.descriptor import Kind
from capabilities.names import plain_name
from capabilities.registry import registry
from llm_instances.usage.models import PlanRecord
from llm_instances.usage.tallies.counting import BY_CLIENTS, sent_keys
from turing.core.admin.widgets import options, titles
from turing.core.auth import permission_to
from turing.core.visibility import visible

# Stands for the empty id in a link, where an empty value would mean "all".
NONE = "none"


class Dropdown(admin.SimpleListFilter):
    template = "admin/usage/filter.html"
    parameter_name: str

    def choices(self, changelist: Any) -> Iterator[Any]:
        # A link, or a widget's template, for each of thousands of choices would be slow.
        return iter(())

    def options(self) -> str:
        chosen, named = self.value(), dict(self.lookup_choices)
        if chosen:
            named.setdefault(chosen, chosen)
        return options(named.items(), [chosen or ""])

    def has_output(self) -> bool:
        # Without choices the admin would ignore the filter, which may name something deleted.
        return True

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(self.condition(value)) if (value := self.value()) else queryset

    def condition(self, value: str) -> Q:
        return Q(**{self.parameter_name: "" if value == NONE else value})


class InstanceFilter(Dropdown):
    title = "instance"
    parameter_name = "llm_instance_id"
    model = "llm_instances.LlmInstance"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        model = apps.get_model(self.model)
        may = request.user.has_perm(permission_to("view", model))
        return [
            (NONE, "None"),
            *(titles(visible(model.objects.all(), request.user)) if may else ()),
        ]


class AgentListFilter(InstanceFilter):
    title = "agent"
    parameter_name = "agent_id"
    model = "agents.Agent"


class KeyFilter(InstanceFilter):
    title = "gateway key"
    parameter_name = "key_id"
    model = "gateway.Key"


class CapabilityFilter(Dropdown):
    title = "capability"
    parameter_name = "capability"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        sent = (each for each in registry().values() if each.kind is not Kind.PLATFORM)
        return [(each.key, plain_name(each)) for each in sorted(sent, key=attrgetter("full_name"))]

    def condition(self, value: str) -> Q:
        plans = PlanRecord.objects.filter(verdicts__icontains=value).values_list("pk", "verdicts")
        return Q(plan_id__in=[pk for pk, verdicts in plans if value in sent_keys(verdicts)])


class TraitFilter(Dropdown):
    title = "kind of call"
    parameter_name = "trait"
    TRAITS = {
        "unpriced": ("Unknown price", Q(cost_usd=None)),
        "cached": ("Read from the cache", Q(cached_input_tokens__gt=0)),
        "client": ("Through the gateway, with no agent", BY_CLIENTS),
    }

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(name, label) for name, (label, _) in self.TRAITS.items()]

    def condition(self, value: str) -> Q:
        return self.TRAITS[value][1] if value in self.TRAITS else Q(pk=None)


ALL = (InstanceFilter, AgentListFilter, KeyFilter, CapabilityFilter, TraitFilter)

_MOMENT = re.compile(r"^(\d{4}-\d\d-\d\d)T(\d\d:\d\d).*")
_PLAIN = {
    "status__exact": "Status",
    "team_id": "Team",
    "user_id": "User",
    "end_user_id": "End user",
    "created_at_from": "From",
    "created_at_to": "Through",
    "created_at__gte": "From",
    "created_at__lt": "Before",
}


def in_words(filters: Sequence[Any], query: QueryDict) -> list[tuple[Any, Any]]:
    """What the list is narrowed to, for whoever arrives by a link."""
    chosen = [
        (spec.title, dict(spec.lookup_choices).get(value, value))
        for spec in filters
        if isinstance(spec, Dropdown) and (value := spec.value())
    ]
    plain = ((label, str(query[name])) for name, label in _PLAIN.items() if query.get(name))
    return chosen + [(label, _MOMENT.sub(r"\1 \2", value)) for label, value in plain]
