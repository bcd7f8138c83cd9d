"""/api/token: a user's own tokens."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response

from turing.core.models import Token
from turing.core.rest.serializers import ModelSerializer
from turing.core.rest.views import ReadOnlyViewSet


class TokenSerializer(ModelSerializer[Token]):
    class Meta:
        model = Token
        fields = ["id", "title", "prefix", "created_at"]


class NewTokenSerializer(TokenSerializer):
    token = serializers.CharField(read_only=True, help_text="Shown this once.")

    class Meta(TokenSerializer.Meta):
        fields = [*TokenSerializer.Meta.fields, "token"]


class TokenViewSet(mixins.UpdateModelMixin, mixins.DestroyModelMixin, ReadOnlyViewSet[Token]):
    """Your own tokens. Deleting one revokes it."""

    queryset = Token.objects.all()
    serializer_class = TokenSerializer
    # A token can do only what its user can.
    permission_classes = [IsAuthenticated]
    filterset_fields = ["title"]

    def get_queryset(self) -> QuerySet[Token]:
        return super().get_queryset().filter(user=self.request.user.pk)

    @extend_schema(responses={201: NewTokenSerializer})
    def create(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        token = Token(user=self.user, **self.read(TokenSerializer))
        secret = token.mint()
        shown = {**TokenSerializer(token).data, "token": secret}
        return Response(shown, 201, headers={"cache-control": "no-store"})
