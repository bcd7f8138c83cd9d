"""/api/conversation."""

from typing import Any

import msgspec
from django.db import transaction
from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.utils import timezone
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from agents.chat import approvers, trace
from agents.models import Conversation, Feedback, SearchEntry, Turn
from agents.models.feedback import MAX_COMMENT
from agents.readings import record_reading
from turing.core.models import Token
from turing.core.problems import Problem, not_found
from turing.core.rest.fields import JsonField
from turing.core.rest.filters import ChoiceFilter, FilterSet, IdFilter
from turing.core.rest.query import Query
from turing.core.rest.serializers import ModelSerializer, Serializer
from turing.core.rest.views import ReadOnlyViewSet

JSONL = "application/x-ndjson"
MOST_TURNS = 2**31 - 1  # that a column can number


class WhichTurnSerializer(Serializer):
    turn_id = serializers.UUIDField(required=False, help_text="By default, the last turn.")


class FeedbackSerializer(WhichTurnSerializer):
    rating = serializers.ChoiceField(Feedback.Rating.choices)
    comment = serializers.CharField(
        max_length=MAX_COMMENT, allow_blank=True, allow_null=True, required=False
    )
    updated_at = serializers.DateTimeField(read_only=True)


class TurnSerializer(ModelSerializer[Turn]):
    feedback = FeedbackSerializer(read_only=True, allow_null=True)
    status = serializers.SerializerMethodField()
    messages = serializers.SerializerMethodField()
    reply = JsonField(allow_null=True, help_text="What the chat endpoint answered.")

    class Meta:
        model = Turn
        fields = [
            *("id", "number", "revision", "status", "messages", "reply", "feedback"),
            "created_at",
        ]

    def get_status(self, turn: Turn) -> str:
        """running, done, waiting, failed or cancelled."""
        return turn.state

    def get_messages(self, turn: Turn) -> list[dict[str, Any]]:
        """Each is {role, text, parts}."""
        # Never the echo: that is a provider's opaque state, for that provider alone.
        return [
            {
                "role": message.role,
                "text": message.text,
                "parts": msgspec.to_builtins(message.parts),
            }
            for message in turn.messages
        ]


class ConversationSerializer(ModelSerializer[Conversation]):
    agent_id = serializers.UUIDField(read_only=True, allow_null=True)
    user_id = serializers.CharField(read_only=True, allow_null=True)
    key_id = serializers.CharField(read_only=True, help_text="The gateway key that kept it.")
    reviewed = serializers.BooleanField(
        source="is_reviewed", read_only=True, help_text="Whether its agent's reviewers can read it."
    )

    class Meta:
        model = Conversation
        fields = [
            "id",
            "title",
            "agent_id",
            "user_id",
            "key_id",
            "end_user_id",
            "reviewed",
            "created_at",
        ]
        read_only_fields = ["end_user_id"]


class WholeConversationSerializer(ConversationSerializer):
    turns = serializers.SerializerMethodField()
    approvals = serializers.SerializerMethodField()

    class Meta(ConversationSerializer.Meta):
        fields = [*ConversationSerializer.Meta.fields, "turns", "approvals"]

    @extend_schema_field(TurnSerializer(many=True))
    def get_turns(self, conversation: Conversation) -> Any:
        turns = turns_in(conversation, self.context.get("window", {}))
        return TurnSerializer(turns, many=True).data

    def get_approvals(self, conversation: Conversation) -> list[dict[str, Any]]:
        """The calls that wait for a person now. Each is as in the chat's reply."""
        last = conversation.turns.last()
        if not last or last.state in (Turn.Status.DONE, Turn.Status.RUNNING):
            return []
        return [msgspec.to_builtins(each) for each in approvers.undecided(last, conversation.agent)]


class TurnWindowSerializer(Serializer):
    last = serializers.IntegerField(
        required=False, min_value=1, max_value=MOST_TURNS, help_text="Only this many, the latest."
    )
    before = serializers.IntegerField(
        required=False, min_value=1, max_value=MOST_TURNS, help_text="Only turns of a lower number."
    )


class CancellationSerializer(Serializer):
    cancelled = serializers.BooleanField(help_text="False if no turn was running.")


class ConversationFilter(FilterSet):
    agent_id = IdFilter()
    rating = ChoiceFilter(
        "turns__feedback__rating",
        choices=Feedback.Rating.choices,
        method="rated",
        help_text="That of any of its turns.",
    )

    class Meta:
        model = Conversation
        fields = ["end_user_id"]

    def rated(self, rows: Any, name: str, rating: str) -> Any:
        return with_rating(rows, rating)


class ConversationViewSet(
    mixins.UpdateModelMixin, mixins.DestroyModelMixin, ReadOnlyViewSet[Conversation]
):
    """Your conversations. A chat message starts one, and only its title can be changed."""

    queryset = Conversation.objects.all()
    filterset_class = ConversationFilter
    permissions = dict.fromkeys(("cancel", "feedback", "unrate"), "agents.chat_with_agent")
    chat_actions = ("retrieve", "cancel", "feedback", "unrate")

    def in_chats(self, token: Token) -> Q:
        return Q(user=token.user, agent__in=token.agent_ids)

    def get_queryset(self) -> QuerySet[Conversation]:
        return Conversation.objects.visible_to(self.user).select_related("agent")

    def get_serializer_class(self) -> type[ConversationSerializer]:
        return ConversationSerializer if self.action == "list" else WholeConversationSerializer

    def paginate_queryset(self, queryset: Any) -> Any:
        page = super().paginate_queryset(queryset)
        record_reading(self.user, page or (), "list")
        return page

    def get_object(self) -> Conversation:
        conversation = super().get_object()
        if self.action in ("retrieve", "trace", "update", "partial_update"):
            record_reading(self.user, [conversation], "trace" if self.action == "trace" else "open")
        return conversation

    @Query(TurnWindowSerializer)
    def retrieve(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        """With all its turns in order, or with a part of a long conversation's."""
        context = {"window": self.query}
        return Response(WholeConversationSerializer(self.get_object(), context=context).data)

    @transaction.atomic
    def perform_destroy(self, instance: Conversation) -> None:
        # The lock holds back a turn that is just starting.
        Conversation.objects.select_for_update().filter(pk=instance.pk).first()
        if _running(instance).exists():
            raise Problem(409, "turn_running", "A turn is running. Cancel it, or wait for it.")
        instance.delete()

    @extend_schema(request=None, responses=CancellationSerializer)
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, pk: str) -> Response:
        """Ask the running turn to stop. What it has done so far is kept."""
        asked = _running(self.get_object()).update(cancel_requested=True)
        return Response({"cancelled": bool(asked)})

    @extend_schema(responses={(200, JSONL): str})
    @action(detail=True, filterset_class=None)
    def trace(self, request: Request, pk: str) -> HttpResponse:
        """Model calls, tool calls, verdicts, approvals and guard actions, one a line."""
        return trace_of(self.get_object())

    @extend_schema(request=FeedbackSerializer, responses=FeedbackSerializer)
    @action(detail=True, methods=["post"])
    @transaction.atomic
    def feedback(self, request: Request, pk: str) -> Response:
        """Rate a reply. This replaces its earlier rating and comment."""
        said = self.read(FeedbackSerializer)
        turn = self._turn_to_rate(said)
        given = {"rating": said["rating"], "comment": said.get("comment") or ""}
        feedback, _ = Feedback.objects.update_or_create(given, turn=turn)
        SearchEntry.outdate(turn)
        return Response(FeedbackSerializer(feedback).data)

    @feedback.mapping.delete
    @Query(WhichTurnSerializer)
    @extend_schema(responses={204: None})
    @transaction.atomic
    def unrate(self, request: Request, pk: str) -> Response:
        """Take back a rating, with its comment."""
        turn = self._turn_to_rate(self.query)
        Feedback.objects.filter(turn=turn).delete()
        SearchEntry.outdate(turn)
        return Response(status=204)

    def _turn_to_rate(self, asked: dict[str, Any]) -> Turn:
        conversation = self.get_object()
        if conversation.user_id != self.user.pk:
            raise Problem(403, "permission_denied", "Only the person who chatted can rate a reply.")
        turns = conversation.turns.only("conversation")
        turn = (turns.filter(pk=asked["turn_id"]) if "turn_id" in asked else turns).last()
        if turn is None:
            raise not_found("turn in this conversation")
        return turn


def with_rating(rows: QuerySet[Conversation], rating: str) -> QuerySet[Conversation]:
    return rows.filter(pk__in=Feedback.objects.filter(rating=rating).values("turn__conversation"))


def trace_of(conversation: Conversation) -> HttpResponse:
    lines = [line for turn in conversation.turns.all() for line in trace.lines(turn)]
    headers = {"content-disposition": f'attachment; filename="trace-{conversation.pk}.jsonl"'}
    return HttpResponse(b"".join(lines), JSONL, headers=headers)


def turns_in(conversation: Conversation, window: dict[str, int]) -> list[Turn]:
    """The turns that a `TurnWindowSerializer`'s data asks for, in order."""
    turns = conversation.turns.select_related("feedback").reverse()
    if "before" in window:
        turns = turns.filter(number__lt=window["before"])
    return list(turns[: window.get("last")])[::-1]


def _running(conversation: Conversation) -> QuerySet[Turn]:
    return conversation.turns.filter(status=Turn.Status.RUNNING, lease_until__gt=timezone.now())
