from llm_instances.usage.models import UsageRecord
from turing.core.rest.filters import FilterSet, TimeFilter


class UsageFilter(FilterSet):
    since = TimeFilter("created_at", "gte")
    until = TimeFilter("created_at", "lt")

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
