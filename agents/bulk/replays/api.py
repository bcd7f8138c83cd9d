"""/api/replay."""

import hashlib
from typing import Any

import msgspec
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_field
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from agents.api.visibility import Nested
from agents.bulk.replays import runs
from agents.bulk.replays.models import MOST_TURNS, Case, Replay
from agents.bulk.replays.sampling import forecast
from agents.bulk.replays.sides import Side
from agents.bulk.replays.summary import summarise
from agents.models import Agent, Feedback
from llm_instances.models import LlmInstance
from turing.core.jobs.api import JobActionsViewSet, JobStatusField
from turing.core.rest.fields import IdField, ListField
from turing.core.rest.filters import FilterSet, IdFilter
from turing.core.rest.query import Query
from turing.core.rest.serializers import ModelSerializer, Serializer
from turing.core.rest.views import ViewSet


class ReplayChoiceSerializer(Serializer):
    agent_id = IdField(Agent, "agent")
    revision = serializers.IntegerField(
        required=False, min_value=1, max_value=2**31 - 1, help_text="By default, the draft."
    )
    size = serializers.IntegerField(required=False, min_value=1, max_value=MOST_TURNS)
    rating = serializers.ChoiceField(Feedback.Rating.values, required=False)
    judge_id = IdField(LlmInstance, "judge", required=False, allow_null=True)


class NewReplaySerializer(ReplayChoiceSerializer):
    criteria = serializers.CharField(required=False, allow_blank=True, max_length=5000)


class ReplayForecastSerializer(Serializer):
    revision = serializers.IntegerField()
    turns = serializers.IntegerField()
    judgements = serializers.IntegerField()
    cost_usd = serializers.FloatField(allow_null=True)
    notes = ListField(child=serializers.CharField())
    warnings = ListField(child=serializers.CharField())


class ReplaySummarySerializer(Serializer):
    cases = serializers.IntegerField()
    outcomes = serializers.DictField(child=serializers.IntegerField())
    preferences = serializers.DictField(child=serializers.IntegerField())
    spent_usd = serializers.FloatField(allow_null=True)
    old_mean_cost_usd = serializers.FloatField(allow_null=True)
    new_mean_cost_usd = serializers.FloatField(allow_null=True)
    old_median_latency_ms = serializers.IntegerField(allow_null=True)
    new_median_latency_ms = serializers.IntegerField(allow_null=True)


class ReplaySerializer(ModelSerializer[Replay]):
    agent_id = serializers.UUIDField()
    judge_id = serializers.UUIDField(allow_null=True)
    rating = serializers.CharField()
    job = JobStatusField()

    class Meta:
        model = Replay
        fields = [
            *("id", "agent_id", "revision", "size", "rating", "judge_id", "criteria", "job"),
            "created_at",
        ]


class ReplayDetailSerializer(ReplaySerializer):
    summary = serializers.SerializerMethodField()

    class Meta(ReplaySerializer.Meta):
        fields = [*ReplaySerializer.Meta.fields, "summary"]

    @extend_schema_field(ReplaySummarySerializer)
    def get_summary(self, replay: Replay) -> Any:
        return ReplaySummarySerializer(summarise(replay)).data


@extend_schema_field(OpenApiTypes.OBJECT)
class SideField(serializers.Field[Side, Any, Any, Any]):
    def to_representation(self, value: Side) -> Any:
        cost = None if value.cost_usd is None else float(value.cost_usd)
        return msgspec.to_builtins(value) | {"costUsd": cost}


class ReplayCaseSerializer(Serializer):
    number = serializers.IntegerField(source="case.number")
    conversation_id = serializers.UUIDField(source="case.turn.conversation_id")
    turn_id = serializers.UUIDField(source="case.turn_id")
    question = serializers.CharField()
    outcome = serializers.CharField(source="case.outcome", help_text=", ".join(Case.Outcome.values))
    why = serializers.CharField(source="case.why")
    old = SideField()
    new = SideField(allow_null=True)
    preference = serializers.CharField(source="case.preference")
    reason = serializers.CharField(source="case.reason")
    judge_cost_usd = serializers.FloatField(source="case.judge_cost_usd", allow_null=True)


class ReplayFilter(FilterSet):
    agent_id = IdFilter()

    class Meta:
        model = Replay
        fields = ["revision"]


class ReplayViewSet(mixins.DestroyModelMixin, JobActionsViewSet[Replay]):
    """A revision's answers to recent real turns. No tool with side effects runs."""

    queryset = Replay.objects.select_related("job")
    filterset_class = ReplayFilter
    permissions = {"cancel": "replays.change_replay", "retry": "replays.change_replay"}

    def get_serializer_class(self) -> type[ReplaySerializer]:
        return ReplaySerializer if self.action == "list" else ReplayDetailSerializer

    @extend_schema(request=NewReplaySerializer, responses={202: ReplayDetailSerializer})
    def create(self, request: Request) -> Response:
        """Start one. A repeated `Idempotency-Key` header returns the first."""
        replay = Replay(**self.read(NewReplaySerializer))
        replay.clean()
        if key := request.headers.get("idempotency-key", ""):
            key = hashlib.sha256(key.encode()).hexdigest()
        return Response(ReplayDetailSerializer(runs.start(replay, self.user, key)).data, 202)

    @Query(ReplayChoiceSerializer)
    @extend_schema(responses=ReplayForecastSerializer)
    @action(detail=False)
    def estimate(self, request: Request) -> Response:
        """What a replay should cost, and what it would withhold. It calls no model."""
        replay = Replay(**self.query)
        replay.clean()
        return Response(ReplayForecastSerializer(forecast(replay, self.user)).data)


@extend_schema(parameters=[OpenApiParameter("replayId", OpenApiTypes.UUID, "path")])
class CaseViewSet(Nested, mixins.ListModelMixin, ViewSet[Case]):
    """Old and new, for each of a replay's turns that you may read."""

    queryset = Case.objects.select_related("turn__conversation")
    serializer_class = ReplayCaseSerializer
    filterset_fields = ["outcome", "preference"]
    parent_field = "replay"
    permissions = {"list": "replays.view_replay"}

    def within_reach(self, rows: Any) -> Any:
        return super().within_reach(rows).visible_to(self.user)  # type: ignore[attr-defined]

    def paginate_queryset(self, queryset: Any) -> Any:
        return runs.compare(super().paginate_queryset(queryset), self.user)
