"""/api/review."""

from typing import Any

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from agents.api.conversations import (
    JSONL,
    ConversationSerializer,
    TurnWindowSerializer,
    WholeConversationSerializer,
    trace_of,
)
from agents.api.files import download
from agents.readings import record_reading
from agents.review import index
from agents.review.access import open_file
from agents.review.models import ReviewedConversation, add_titles
from agents.review.search import Search
from turing.core.problems import invalid
from turing.core.rest.query import Query
from turing.core.rest.views import ReadOnlyViewSet


class FoundConversationSerializer(ConversationSerializer):
    ratings = serializers.DictField(
        child=serializers.IntegerField(), help_text="How many turns are rated up, and down."
    )
    matching_turn_ids = serializers.ListField(
        child=serializers.UUIDField(), help_text="Empty if no filter is about turns."
    )

    class Meta(ConversationSerializer.Meta):
        fields = [*ConversationSerializer.Meta.fields, "ratings", "matching_turn_ids"]


class ReviewViewSet(ReadOnlyViewSet[ReviewedConversation]):
    """The conversations that your teams' agents and keys open to review. Reading is audited."""

    queryset = ReviewedConversation.objects.all()
    serializer_class = FoundConversationSerializer
    filterset_class = Search

    def list(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        """Newest first. One turn has to meet all the filters that are about turns."""
        search = Search(request.query_params, self.get_queryset())
        if search.errors:
            raise invalid({name: [*causes] for name, causes in search.errors.items()})
        found = search.qs
        with index.preferred():
            page = self.paginate_queryset(found) or []
        search.show(self.user, page)
        return self.get_paginated_response(self.get_serializer(page, many=True).data)

    def filter_queryset(self, queryset: Any) -> Any:
        return queryset  # only a list is searched

    @Query(TurnWindowSerializer)
    @extend_schema(responses=WholeConversationSerializer)
    def retrieve(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        """With all its turns in order, or with a part of a long conversation's."""
        context = {"window": self.query}
        return Response(WholeConversationSerializer(self._open("review"), context=context).data)

    @extend_schema(responses={(200, JSONL): str})
    @action(detail=True, filterset_class=None)
    def trace(self, request: Request, pk: str) -> HttpResponse:
        """Model calls, tool calls, verdicts, approvals and guard actions, one a line."""
        return trace_of(self._open("trace"))

    @extend_schema(
        parameters=[OpenApiParameter("fileId", OpenApiTypes.UUID, "path")],
        responses={(200, "*/*"): OpenApiTypes.BINARY},
    )
    @action(detail=True, filterset_class=None, url_path="file/(?P<fileId>[^/]+)/content")
    def file(self, request: Request, pk: str, **path: str) -> HttpResponse:
        """The bytes of a file that was attached to the conversation, or made in it."""
        return download(open_file(self.user, self.get_object(), path["fileId"]), request)

    def _open(self, purpose: str) -> ReviewedConversation:
        conversation = self.get_object()
        record_reading(self.user, [conversation], purpose)
        add_titles([conversation])
        return conversation
