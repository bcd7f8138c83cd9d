"""/api/agent/{id}/revision."""

from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from agents.api.visibility import Nested
from agents.chat.contract import MAX_REVISION
from agents.models import AgentRevision
from agents.revisions import differences, publishing, running
from capabilities.messages import Json
from turing.core.rest.fields import JsonField
from turing.core.rest.naming import camel
from turing.core.rest.query import Query
from turing.core.rest.serializers import ModelSerializer, Serializer
from turing.core.rest.views import ReadOnlyViewSet

# Where an agent's field has another name than a revision's value gives it.
_AS_IN_AN_AGENT = {
    "instances": "llmInstanceIds",
    "custom_tools": "customToolIds",
    "knowledge_bases": "knowledgeBaseIds",
    "mcp_servers": "mcpServerIds",
    "mcp_tools": "mcpToolsJson",
    "approval_team": "approvalTeamId",
}


class WhichRevision(Serializer):
    draft = serializers.BooleanField(required=False, help_text="The draft, for its authors.")
    revision = serializers.IntegerField(
        required=False, min_value=1, max_value=MAX_REVISION, help_text="By default, the live one."
    )


class RevisionSerializer(ModelSerializer[AgentRevision]):
    live = serializers.BooleanField(source="is_live", help_text="Clients get it.")
    approvers = serializers.SerializerMethodField()
    settings = serializers.SerializerMethodField(help_text="Named as an agent's fields are.")

    class Meta:
        model = AgentRevision
        fields = [
            *("number", "author", "created_at", "restored_from", "live", "published_at"),
            *("published_by", "approvers", "withdrawn", "settings"),
        ]

    def get_approvers(self, revision: AgentRevision) -> list[str]:
        return sorted(revision.approvers.values())

    @extend_schema_field(JsonField())
    def get_settings(self, revision: AgentRevision) -> Json:
        return {_AS_IN_AN_AGENT.get(n, camel(n)): v for n, v in revision.settings.items()}


class DiffQuery(Serializer):
    against = serializers.IntegerField(
        required=False,
        min_value=1,
        max_value=MAX_REVISION,
        help_text="By default the live revision or, for that one, the one before.",
    )


class SettingChangeSerializer(Serializer):
    setting = serializers.CharField(source="label")
    before = serializers.CharField()
    after = serializers.CharField()


class VerdictChangeSerializer(Serializer):
    llm_instance_id = serializers.UUIDField(source="connection.id")
    key = serializers.CharField()
    change = serializers.CharField(help_text="gains, loses, or else its new state.")
    message = serializers.CharField(source="__str__")


class DiffSerializer(Serializer):
    against = serializers.IntegerField(allow_null=True)
    system_prompt = serializers.CharField(source="prompt_diff", help_text="A unified diff.")
    settings = SettingChangeSerializer(many=True)
    verdicts = VerdictChangeSerializer(many=True)


_changes = extend_schema(request=None, responses=RevisionSerializer)


@extend_schema(parameters=[OpenApiParameter("agentId", OpenApiTypes.UUID, "path")])
class RevisionViewSet(Nested, ReadOnlyViewSet[AgentRevision]):
    """All that an agent has run with, newest first. The first is its draft."""

    queryset = AgentRevision.objects.all()
    serializer_class = RevisionSerializer
    parent_field = "agent"
    lookup_field = "number"
    permissions = {
        **dict.fromkeys(("list", "retrieve", "diff"), "agents.view_agent"),
        **dict.fromkeys(("publish", "restore", "approve", "withdraw"), "agents.change_agent"),
    }

    def within_reach(self, rows: Any) -> Any:
        draft = running.find(running.DRAFT, use=False, pk=self.parent().pk)
        publishing.shown_to(draft, self.user)
        return rows.filter(agent=draft.agent_id)

    @Query(DiffQuery)
    @extend_schema(responses=DiffSerializer)
    @action(detail=True)
    def diff(self, request: Request, **path: str) -> Response:
        """What differs in its prompt, its settings and its verdicts."""
        revision, against = self.get_object(), self.query.get("against")
        old = (
            running.find(against, use=False, pk=revision.agent_id)
            if against
            else differences.baseline(revision)
        )
        return Response(DiffSerializer(differences.between(old, revision)).data)

    @_changes
    @action(["post"], detail=True)
    def publish(self, request: Request, **path: str) -> Response:
        """Make it live, and get the live revision. With automatic publishing, this restores it."""
        return self._reply(publishing.publish(self._target(), self.user))

    @_changes
    @action(["post"], detail=True)
    def restore(self, request: Request, **path: str) -> Response:
        """Make the draft what this revision was, and get the draft."""
        return self._reply(publishing.restore(self._target()))

    @_changes
    @action(["post"], detail=True)
    def approve(self, request: Request, **path: str) -> Response:
        """Be its second person, so that someone else can publish it."""
        return self._reply(publishing.approve(self._target(), self.user))

    @_changes
    @action(["post"], detail=True)
    def withdraw(self, request: Request, **path: str) -> Response:
        """Keep clients from pinning it."""
        return self._reply(publishing.withdraw(self._target()))

    def _target(self) -> AgentRevision:
        revision = self.get_object()
        self.read(Serializer)
        return revision

    def _reply(self, revision: AgentRevision) -> Response:
        return Response(RevisionSerializer(revision).data)
