"""/api/agent."""

from typing import Any

from django.db.models import Q
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from agents.api.revisions import WhichRevision
from agents.api.versions import VersionedViewSet
from agents.chat import pins
from agents.chat.compiled import CompiledAgent
from agents.models import Agent, CustomTool
from agents.relations import relations
from agents.revisions import publishing, running
from agents.saving import save_agent
from llm_instances.api.capabilities import VerdictsField
from llm_instances.models import LlmInstance
from llm_instances.team_limits import check_instances
from turing.core.models import Team, Token
from turing.core.rest.fields import IdField, IdsField, JsonField, ListField
from turing.core.rest.filters import FilterSet, IdFilter
from turing.core.rest.query import Query
from turing.core.rest.serializers import ModelSerializer, Serializer
from turing.core.rest.teams import audience_field
from turing.core.visibility import usable


class PicksField(ListField):
    child = serializers.CharField()

    def to_internal_value(self, data: Any) -> list[str]:
        if isinstance(data, str):
            data = [key for key in data.split(",") if key.strip()]
        return list(dict.fromkeys(super().to_internal_value(data)))


class ToolChoiceField(serializers.CharField):
    def to_internal_value(self, data: Any) -> str:
        if isinstance(data, dict):
            data = data.get("name")
        if not (isinstance(data, str) and data.strip()):
            raise serializers.ValidationError("Expected auto, none, required, or a tool's name.")
        return super().to_internal_value(data)


class AgentSerializer(ModelSerializer[Agent]):
    llm_instance_ids = IdsField(
        LlmInstance, source="bound_instances", allow_empty=False, help_text="In fallback order."
    )
    native_capabilities = PicksField(
        required=False,
        allow_null=True,
        help_text="The picker's keys, also with commas. Null: all that the instance enables.",
    )
    approval_tools = PicksField(
        required=False, help_text="Tool names or capability keys whose calls wait for a person."
    )
    approval_team_id = IdField(
        Team,
        "approval_team",
        among=None,
        required=False,
        allow_null=True,
        help_text="The team that decides on those calls. Null: the caller does.",
    )
    redact_terms = ListField(
        child=serializers.CharField(), required=False, help_text="Words to mask as well."
    )
    tool_choice = ToolChoiceField(
        required=False, help_text="auto, none, required, or a tool's name."
    )
    custom_tool_ids = IdsField(CustomTool, source="custom_tools", required=False)
    audience_team_ids = audience_field()
    revision = serializers.IntegerField(
        source="last_number", read_only=True, allow_null=True, help_text="The one shown: the draft."
    )
    published_revision = serializers.IntegerField(
        source="live_number", read_only=True, allow_null=True, help_text="The one that clients get."
    )

    class Meta:
        model = Agent
        fields = [
            "id",
            "slug",
            "title",
            "description",
            "system_prompt",
            "llm_instance_ids",
            "native_capabilities",
            "request_options_json",
            "capability_config_json",
            "tool_choice",
            "mcp_server_ids",
            "mcp_tools_json",
            "custom_tool_ids",
            "knowledge_base_ids",
            "strict",
            "temperature",
            "top_p",
            "max_output_tokens",
            "max_iterations",
            "max_tool_calls",
            "max_seconds",
            "max_turn_tokens",
            "max_result_characters",
            "approval_tools",
            "approval_team_id",
            "redact",
            "redact_terms",
            "review",
            "publishing",
            "require_passing_eval",
            "require_second_person",
            "revision",
            "published_revision",
            "audience_team_ids",
            "open_to_all",
            "created_at",
            "updated_at",
        ]

    def build_unknown_field(self, field_name: str, model_class: Any) -> Any:
        fields = {name: make for r in relations() for name, make in r.serializer_fields.items()}
        return fields[field_name], {}

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        team_before = self.instance and self.instance.team_id
        attrs = super().validate(attrs)
        if "bound_instances" in attrs or self._row.team_id != team_before:
            instances = attrs.get("bound_instances") or self._row.bound_instances()
            check_instances(self._row.team_id, llmInstanceIds=instances)
        return attrs

    def save_row(self, row: Agent, data: dict[str, Any]) -> None:
        related = {relation.name: relation.from_serializer(row, data) for relation in relations()}
        save_agent(row, instances=data.get("bound_instances"), related=related)
        vars(row).update(Agent.objects.values(**running.numbers()).get(pk=row.pk))
        if "audience" in data:
            row.audience.set(data["audience"])


class AvailableAgentSerializer(ModelSerializer[Agent]):
    class Meta:
        model = Agent
        fields = ["id", "slug", "title", "description", "review"]


class AgentFilter(FilterSet):
    llm_instance_id = IdFilter("bindings__instance")
    custom_tool_id = IdFilter("custom_tools")
    knowledge_base_id = IdFilter("knowledge_bases")
    mcp_server_id = IdFilter("mcp_servers")

    class Meta:
        model = Agent
        fields = ["slug", "title", "strict"]


class PlanQuery(WhichRevision):
    llm_instance_id = serializers.UUIDField(
        required=False, help_text="By default, the first instance that is enabled."
    )


class PreviewSerializer(Serializer):
    url = serializers.CharField()
    headers = serializers.DictField(child=serializers.CharField())
    body = JsonField()


class PlanSerializer(Serializer):
    llm_instance_id = serializers.UUIDField()
    capabilities = VerdictsField()
    tools = serializers.ListField(child=serializers.CharField())
    request = PreviewSerializer()


class AgentViewSet(VersionedViewSet[Agent]):
    """An agent is a prompt, its tools and options, and the instances that may answer for it."""

    queryset = Agent.objects.annotate(**running.numbers()).prefetch_related(
        "bindings__instance",
        "custom_tools",
        "knowledge_bases",
        "mcp_servers",
        "mcp_uses",
        "audience",
    )
    serializer_class = AgentSerializer
    filterset_class = AgentFilter
    permissions = {"available": "agents.chat_with_agent"}
    chat_actions = ("available",)

    def within_reach(self, rows: Any) -> Any:
        return usable(rows, self.user) if self.action == "available" else super().within_reach(rows)

    def get_object(self) -> Agent:
        agent = super().get_object()
        if self.action == "retrieve" and agent.require_second_person:
            publishing.shown_to(running.find(running.DRAFT, use=False, pk=agent.pk), self.user)
        return agent

    def in_chats(self, token: Token) -> Q:
        return Q(pk__in=token.agent_ids)

    @Query(paged=True)
    @extend_schema(responses=AvailableAgentSerializer(many=True))
    @action(
        detail=False,
        queryset=Agent.objects.all(),
        serializer_class=AvailableAgentSerializer,
        filterset_class=None,
    )
    def available(self, request: Request) -> Response:
        """The agents that you may chat with, without their prompts and tools."""
        return self.list(request)

    @Query(PlanQuery)
    @extend_schema(responses=PlanSerializer)
    @action(detail=True, queryset=Agent.objects.all(), filterset_class=None)
    def plan(self, request: Request, pk: str) -> Response:
        """What would fire, what would not and why, and the exact request. It calls no model."""
        which = pins.asked_for(self.query.get("draft"), self.query.get("revision"))
        agent = running.agent_at(which, use=False, pk=self.get_object().pk)
        compiled = CompiledAgent(agent).for_user(self.user.pk)
        instance_id = str(self.query.get("llm_instance_id", ""))
        return Response(compiled.preview(instance_id, user_id=self.user.pk))
