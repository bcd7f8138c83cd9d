from django_filters import rest_framework as filters

from llm_instances.usage.models import UsageRecord
from turing.core.rest.filters import FilterSet


class UsageFilter(FilterSet):
    since = filters.IsoDateTimeFilter("created_at", "gte")
    until = filters.IsoDateTimeFilter("created_at", "lt")

    class Meta:
        model = UsageRecord
        fields = [
            "llm_instance_id",
            "agent_id",
            "key_id",
            "user_id",
            "end_user_id",
            "conversation_id",
            "turn_id",
            "source",
            "vendor",
            "model",
            "status",
            "estimated",
        ]
