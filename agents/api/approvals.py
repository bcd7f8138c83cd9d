"""/api/approval."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from agents.chat import approvers
from agents.models import ApprovalRequest
from turing.core.rest.fields import JsonField
from turing.core.rest.filters import FilterSet, IdFilter
from turing.core.rest.serializers import Serializer
from turing.core.rest.views import ReadOnlyViewSet


class ApprovalSerializer(Serializer):
    id = serializers.UUIDField()
    name = serializers.CharField(source="call.name", help_text="The tool's.")
    arguments = JsonField(source="call.arguments")
    reason = serializers.CharField(source="call.caution")
    agent_id = serializers.UUIDField(source="turn.conversation.agent_id")
    agent_title = serializers.CharField(source="turn.conversation.agent.title")
    team_id = serializers.UUIDField(source="turn.conversation.agent.deciding_team_id")
    username = serializers.CharField(source="turn.conversation.user.username", allow_null=True)
    end_user_id = serializers.CharField(source="turn.conversation.end_user_id")
    approved = serializers.BooleanField(allow_null=True, help_text="Null while it waits.")
    created_at = serializers.DateTimeField()


class ApprovalFilter(FilterSet):
    agent_id = IdFilter("turn__conversation__agent")

    class Meta:
        model = ApprovalRequest
        fields: list[str] = []


class ApprovalViewSet(ReadOnlyViewSet[ApprovalRequest]):
    """The guarded calls that wait for one of your teams, oldest first."""

    queryset = approvers.waiting()
    serializer_class = ApprovalSerializer
    filterset_class = ApprovalFilter
    permissions = {"approve": approvers.DECIDE, "decline": approvers.DECIDE}

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def approve(self, request: Request, pk: str) -> Response:
        """Let the call run. Its turn goes on once all its calls are decided."""
        return self._decide(approved=True)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def decline(self, request: Request, pk: str) -> Response:
        """Refuse the call. Its turn goes on without it."""
        return self._decide(approved=False)

    def _decide(self, approved: bool) -> Response:
        approvers.decide(asked := self.get_object(), self.user, approved)
        return Response(ApprovalSerializer(asked).data)
