"""/api/gateway/key and /api/gateway/route."""

from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response

from agents.models import Agent
from llm_instances.models import LlmInstance
from turing.core import auth
from turing.core.rest.fields import IdField, IdsField, ListField
from turing.core.rest.filters import BooleanFilter, FilterSet, IdFilter, UserIdFilter
from turing.core.rest.serializers import ModelSerializer, Serializer
from turing.core.rest.views import ModelViewSet
from turing.core.roles import OWN_KEYS
from turing.core.visibility import usable
from turing.gateway import owners
from turing.gateway.grants import grants_for
from turing.gateway.models import Key, Route, RouteTarget
from turing.gateway.models.key import BUDGET_PERIODS, GRANTS, SERVICE_HELP, VALUE_HELP


class KeySerializer(ModelSerializer[Key]):
    owner_id = serializers.CharField(
        read_only=True, allow_null=True, help_text="Who made it. Null for a service key."
    )
    service = serializers.BooleanField(source="is_service", required=False, help_text=SERVICE_HELP)
    key = serializers.CharField(
        source="value", write_only=True, required=False, allow_blank=True, help_text=VALUE_HELP
    )
    models = ListField(
        child=serializers.CharField(max_length=200),
        source="models_allowed",
        required=False,
        help_text="Routes' names and instances' slugs. The key follows them through renames.",
    )
    all_models = serializers.BooleanField(
        required=False, help_text="By default, true if the key names no model and no agent."
    )
    provider_ids = ListField(
        child=serializers.CharField(max_length=1000),
        required=False,
        help_text=Key._meta.get_field("provider_ids").help_text,
    )
    tags = ListField(
        child=serializers.CharField(),
        required=False,
        help_text=Key._meta.get_field("tags").help_text,
    )
    agent_ids = IdsField(Agent, among=usable, source="agents", required=False)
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
            "key",
            "prefix",
            "owner_id",
            "service",
            "enabled",
            "expires_at",
            "strict",
            "stores_responses",
            "review",
            "models",
            "all_models",
            "agent_ids",
            "provider_ids",
            "tags",
            "requests_per_minute",
            "budget_usd",
            "budget_period",
            "created_at",
            "updated_at",
        ]

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        key, user = self.instance or Key(), self.context["request"].user
        try:
            owners.assign(key, user, attrs.get("is_service"))
        except ValidationError as error:
            raise serializers.ValidationError({"service": error.messages}) from None
        if value := attrs.pop("value", ""):
            try:
                owners.register(key, user, value)
            except ValidationError as error:
                raise serializers.ValidationError({"key": error.messages}) from None
            attrs |= {"prefix": key.prefix, "digest": key.digest}
        try:
            key.check_budget(
                *(attrs.get(n, getattr(key, n)) for n in ("budget_usd", "budget_period"))
            )
        except ValidationError as error:
            raise serializers.ValidationError({"budgetUsd": error.messages}) from None
        said = attrs.get("models_allowed"), attrs.get("all_models")
        has_agents = bool(attrs.get("agents", key.agents.all()))
        try:
            self._grants = grants_for(key, *said, has_agents=has_agents, user=user)
        except ValidationError as error:
            raise serializers.ValidationError({"models": error.messages}) from None
        attrs = super().validate(
            attrs | {"all_models": self._grants.all_models, "owner": key.owner}
        )
        try:
            owners.check(self._row, user, attrs)
            self._grants.check(self._row)
        except ValidationError as error:
            names = {field.source: name for name, field in self.fields.items()}
            raise serializers.ValidationError(
                {names.get(name, "body"): causes for name, causes in error.message_dict.items()}
            ) from None
        return attrs

    def save_related(self, row: Key, data: dict[str, Any]) -> None:
        super().save_related(row, data)
        self._grants.save(row)
        row.set_limits(*(data.get(name, getattr(row, name)) for name in Key.LIMITS))


class NewKeySerializer(KeySerializer):
    key = serializers.CharField(
        read_only=True, allow_null=True, help_text="Shown this once. Null if you gave it."
    )


class KeyFilter(FilterSet):
    owner_id = UserIdFilter("owner")
    service = BooleanFilter("owner", "isnull")

    class Meta:
        model = Key
        fields = ["title", "enabled", "strict"]


class KeyViewSet(ModelViewSet[Key]):
    """A client's credential for `/v1`. Deleting one revokes it."""

    queryset = Key.objects.prefetch_related(*GRANTS, "rate_limit", "budget")
    serializer_class = KeySerializer
    filterset_class = KeyFilter
    own_permission = OWN_KEYS

    def check_object_permissions(self, request: Request, obj: Key) -> None:
        # A viewer who is also a developer sees keys that are not theirs to change.
        if obj.owner_id != self.user.pk and request.method not in SAFE_METHODS:
            verb = "delete" if request.method == "DELETE" else "change"
            auth.require(self.user, f"gateway.{verb}_key")

    @extend_schema(responses={201: NewKeySerializer})
    @transaction.atomic
    def create(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        serializer = self.get_serializer(data=request.data)
        serializer.is_valid(raise_exception=True)
        secret, stored = (None, {}) if "digest" in serializer.validated_data else Key.new_secret()
        serializer.save(**stored)
        return Response(
            {**serializer.data, "key": secret}, 201, headers={"cache-control": "no-store"}
        )


class TargetSerializer(Serializer):
    llm_instance_id = serializers.UUIDField(source="instance_id")
    priority = serializers.IntegerField(min_value=0, max_value=1000, default=0)
    weight = serializers.IntegerField(min_value=1, max_value=10_000, default=1)
    model = serializers.CharField(
        max_length=300,
        allow_blank=True,
        default="",
        validators=RouteTarget._meta.get_field("model").validators,
        help_text=RouteTarget._meta.get_field("model").help_text,
    )


class RouteSerializer(ModelSerializer[Route]):
    llm_instance_ids = IdsField(
        LlmInstance,
        source="instances",
        required=False,
        allow_empty=False,
        help_text="In the order to try them. For priorities and weights, send targets instead.",
    )
    targets = TargetSerializer(many=True, required=False, allow_empty=False)
    overflow_route_id = IdField(Route, "overflow_route", required=False, allow_null=True)

    class Meta:
        model = Route
        fields = [
            "id",
            "model",
            "llm_instance_ids",
            "targets",
            "overflow_route_id",
            "created_at",
            "updated_at",
        ]

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        listed = attrs.pop("instances", None)
        # A reply that is sent back holds both, and the one that was edited is meant.
        if listed and (
            listed != getattr(self.instance, "instances", None) and not self._edits(attrs)
        ):
            saved = self.instance.targets.all() if self.instance else ()
            sent_as = {target.instance_id: target.model for target in saved}
            attrs["targets"] = [
                {"instance_id": row.pk, "priority": place, "model": sent_as.get(row.pk, "")}
                for place, row in enumerate(listed)
            ]
        if not (attrs.get("targets") or self.instance):
            raise serializers.ValidationError({"llmInstanceIds": "This field is required."})
        ids = [target.get("instance_id") for target in attrs.get("targets", ())]
        if LlmInstance.objects.filter(pk__in=ids).count() != len(ids):
            raise serializers.ValidationError({"targets": "Name existing instances, each once."})
        attrs = super().validate(attrs)
        given = [RouteTarget(**target) for target in attrs.get("targets", ())]
        try:
            self._row.check_targets(given or self._row.targets.all())
        except ValidationError as error:
            raise serializers.ValidationError({"targets": error.messages}) from None
        return attrs

    def save_related(self, row: Route, data: dict[str, Any]) -> None:
        if "targets" in data:
            row.set_targets(RouteTarget(**target) for target in data["targets"])

    def _edits(self, attrs: dict[str, Any]) -> bool:
        route = self.instance
        saved = route.targets.values("instance_id", "priority", "weight", "model") if route else ()
        return "targets" in attrs and attrs["targets"] != list(saved)


class RouteFilter(FilterSet):
    llm_instance_id = IdFilter("targets__instance")

    class Meta:
        model = Route
        fields = ["model"]


class RouteViewSet(ModelViewSet[Route]):
    """One public model name, or a pattern of names, over several instances."""

    queryset = Route.objects.prefetch_related("targets__instance")
    serializer_class = RouteSerializer
    filterset_class = RouteFilter
