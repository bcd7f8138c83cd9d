"""The filters of the ledger and of its summary."""

from collections.abc import Mapping
from typing import Any

from django.db.models import QuerySet
from django_filters import CharFilter

from llm_instances.usage import tags
from llm_instances.usage.models import UsageRecord
from turing.core.problems import invalid
from turing.core.rest.filters import FilterSet, IdFilter, TimeFilter, UserIdFilter


class UsageFilter(FilterSet):
    since = TimeFilter("created_at", "gte")
    until = TimeFilter("created_at", "lt")
    team_id = IdFilter()
    llm_instance_id = IdFilter()
    agent_id = IdFilter()
    key_id = IdFilter()
    conversation_id = IdFilter()
    turn_id = IdFilter()
    user_id = UserIdFilter()
    tag = CharFilter("tags", method="with_tag")  # type: ignore[no-untyped-call]

    class Meta:
        model = UsageRecord
        fields = [
            "end_user_id",
            "source",
            "vendor",
            "route",
            "model",
            "status",
            "estimated",
            "revision",
        ]

    def with_tag(self, calls: QuerySet[UsageRecord], name: str, tag: str) -> QuerySet[UsageRecord]:
        return calls.filter(tags.having(tag))

    @classmethod
    def chosen(cls, query: Mapping[str, Any]) -> dict[str, Any]:
        """The values in a query: `since`, `until`, and the rest by their columns."""
        bound = cls(query)
        if bound.errors:
            raise invalid({name: list(causes) for name, causes in bound.errors.items()})
        return {
            name if name in ("since", "until") else bound.filters[name].field_name: value
            for name, value in bound.form.cleaned_data.items()
            if value not in (None, "")
        }
