"""/api/agent/{id}/figures."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from agents.models import Agent
from agents.revisions.figures import by_revision
from turing.core.rest.serializers import Serializer
from turing.core.rest.views import ViewSet


class RevisionFiguresSerializer(Serializer):
    revision = serializers.IntegerField()
    rated_up = serializers.IntegerField()
    rated_down = serializers.IntegerField()
    turns = serializers.IntegerField()
    calls = serializers.IntegerField()
    failed_calls = serializers.IntegerField()
    calls_with_drops = serializers.IntegerField()
    dropped = serializers.DictField(child=serializers.IntegerField(), help_text="Calls, by key.")
    cost_usd = serializers.FloatField(allow_null=True, help_text="Null if a price is unknown.")


class AgentFiguresSerializer(Serializer):
    results = RevisionFiguresSerializer(many=True)


class FiguresViewSet(ViewSet[Agent]):
    queryset = Agent.objects.all()

    @extend_schema(responses=AgentFiguresSerializer)
    @action(detail=True)
    def figures(self, request: Request, pk: str) -> Response:
        """Ratings, cost, errors and drops for the latest revisions that have answered."""
        found = by_revision(self.get_object(), self.user)
        return Response(AgentFiguresSerializer({"results": found}).data)
