"""/api/gateway/key."""

from typing import Any

from django.db import transaction
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.models import Agent
from turing.core.rest.fields import IdsField, ListField
from turing.core.rest.serializers import ModelSerializer
from turing.core.rest.views import ModelViewSet
from turing.gateway.models import Key
from turing.gateway.models.key import BUDGET_PERIODS


class KeySerializer(ModelSerializer[Key]):
    models = ListField(
        child=serializers.CharField(max_length=200),
        source="models_allowed",
        required=False,
        help_text="Routes' names and instances' slugs. Empty allows them all.",
    )
    agent_ids = IdsField(Agent, source="agents", required=False)
    requests_per_minute = serializers.IntegerField(
        min_value=0, max_value=10**9, allow_null=True, required=False
    )
    budget_usd = serializers.DecimalField(20, 10, min_value=0, allow_null=True, required=False)
    budget_period = serializers.ChoiceField(BUDGET_PERIODS, required=False)

    class Meta:
        model = Key
        fields = [
            "id",
            "title",
            "prefix",
            "enabled",
            "expires_at",
            "strict",
            "models",
            "agent_ids",
            "requests_per_minute",
            "budget_usd",
            "budget_period",
            "created_at",
            "updated_at",
        ]

    def save_related(self, row: Key, data: dict[str, Any]) -> None:
        super().save_related(row, data)
        row.limit(*(data.get(name, getattr(row, name)) for name in Key.LIMITS))


class NewKeySerializer(KeySerializer):
    key = serializers.CharField(read_only=True, help_text="Shown this once.")

    class Meta(KeySerializer.Meta):
        fields = [*KeySerializer.Meta.fields, "key"]


class KeyViewSet(ModelViewSet[Key]):
    """A client's credential for `/v1`. Deleting one revokes it."""

    queryset = Key.objects.prefetch_related("agents", "rate_limit", "budget")
    serializer_class = KeySerializer
    filterset_fields = ["title", "enabled", "strict"]

    @extend_schema(responses={201: NewKeySerializer})
    @transaction.atomic
    def create(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        serializer = self.get_serializer(data=request.data)
        serializer.is_valid(raise_exception=True)
        secret, stored = Key.new_secret()
        serializer.save(**stored)
        return Response(
            {**serializer.data, "key": secret}, 201, headers={"cache-control": "no-store"}
        )
