"""/api/llm and /api/llm/vendor."""

from typing import Any

from django.db.models import Q, QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from llm_instances import checks
from llm_instances.connection import Connection
from llm_instances.models import CONNECTION, LlmInstance, ProviderAccount
from llm_instances.vendors import vendors
from llm_instances.vendors.base import Vendor
from llm_instances.wires.errors import ProviderError
from turing.core.problems import Problem
from turing.core.rest.fields import IdField, IsSetField, JsonField
from turing.core.rest.filters import ChoiceFilter, FilterSet, IdFilter
from turing.core.rest.serializers import ModelSerializer, Serializer
from turing.core.rest.views import ModelViewSet, ViewSet


def selectable_vendors() -> dict[str, Vendor]:
    """The vendors that users may choose: all but the scripted ones, which are for the demo."""
    return {name: vendor for name, vendor in sorted(vendors().items()) if not vendor.script}


class VendorSerializer(Serializer):
    id = serializers.CharField()
    label = serializers.CharField()  # type: ignore[assignment]
    wires = serializers.ListField(child=serializers.CharField())
    base_url = serializers.CharField()
    default_model = serializers.CharField()
    needs_key = serializers.BooleanField()
    options_schema = JsonField(help_text="The JSON Schema of an instance's providerOptionsJson.")


class VendorViewSet(ViewSet[LlmInstance]):
    queryset = LlmInstance.objects.none()
    pagination_class = None

    @extend_schema(responses=VendorSerializer(many=True))
    def list(self, request: Request) -> Response:
        """The vendors that an instance can have."""
        return Response(VendorSerializer(selectable_vendors().values(), many=True).data)


@extend_schema_field({"type": "string", "enum": list(selectable_vendors())})
class VendorField(serializers.CharField):
    def to_internal_value(self, data: Any) -> str:
        vendor = super().to_internal_value(data).lower()
        # An exported file may hold the demo's instance.
        allowed = vendors() if self.context.get("from_file") else selectable_vendors()
        # A saved instance's vendor is the model's to check: it never changes.
        if self.parent.instance is None and vendor not in allowed:
            raise serializers.ValidationError(
                f"{vendor!r:.60} is not one of: {', '.join(selectable_vendors())}."
            )
        return vendor


class LlmInstanceSerializer(ModelSerializer[LlmInstance]):
    vendor = VendorField(required=False, help_text="Required, unless it has an account.")
    provider_account_id = IdField(
        ProviderAccount, "provider_account", required=False, allow_null=True
    )
    api_key_set = IsSetField("api_key")
    plugin_type = serializers.SerializerMethodField()
    endpoint_url = serializers.SerializerMethodField()

    class Meta:
        model = LlmInstance
        fields = [
            "id",
            "slug",
            "title",
            "vendor",
            "provider_account_id",
            "model_name",
            "url",
            "wire",
            "api_key",
            "api_key_set",
            "enabled",
            "plugin_type",
            "endpoint_url",
            "provider_options_json",
            "model_rules_json",
            "prices_json",
            "timeout_seconds",
            "max_retries",
            "supported_capabilities",
            "created_at",
            "updated_at",
        ]

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if not (self.instance or "vendor" in attrs):
            if not (account := attrs.get("provider_account")):
                raise serializers.ValidationError({"vendor": "This field is required."})
            attrs["vendor"] = account.vendor
        return super().validate(attrs)

    def to_representation(self, instance: LlmInstance) -> dict[str, Any]:
        self._connection = instance.connection()
        return super().to_representation(instance)

    def get_plugin_type(self, instance: LlmInstance) -> str:
        """Whose native capabilities it speaks."""
        return self._connection.target.family

    def get_endpoint_url(self, instance: LlmInstance) -> str:
        """Where its model calls go."""
        return checks.chat_url(self._connection)


class ModelListSerializer(Serializer):
    models = serializers.ListField(child=serializers.CharField())


def listed_models(connection: Connection) -> Response:
    try:
        return Response({"models": checks.list_models(connection)})
    except ProviderError as error:
        raise Problem(502, "provider_error", error.message, providerStatus=error.status) from None


class ConnectionTestSerializer(Serializer):
    ok = serializers.BooleanField()
    url = serializers.CharField()
    message = serializers.CharField()
    latency_ms = serializers.IntegerField()


class LlmInstanceFilter(FilterSet):
    provider_account_id = IdFilter("provider_account")
    vendor = ChoiceFilter(choices=[(name, name) for name in vendors()])
    wire = ChoiceFilter(
        choices=sorted({(wire, wire) for vendor in vendors().values() for wire in vendor.wires}),
        method="speaking",
    )

    class Meta:
        model = LlmInstance
        fields = ["slug", "title", "model_name", "enabled"]

    def speaking(self, rows: QuerySet[LlmInstance], name: str, wire: str) -> QuerySet[LlmInstance]:
        """An instance with no wire of its own speaks each of its vendor's."""
        speakers = [vendor.id for vendor in vendors().values() if wire in vendor.wires]
        return rows.filter(Q(wire=wire) | Q(wire="", vendor__in=speakers))


class LlmInstanceViewSet(ModelViewSet[LlmInstance]):
    """An instance is one model at one endpoint, with its own key or an account's."""

    queryset = LlmInstance.objects.prefetch_related(*CONNECTION)
    serializer_class = LlmInstanceSerializer
    filterset_class = LlmInstanceFilter
    # Both use the stored key.
    permissions = dict.fromkeys(("models", "test"), "llm_instances.change_llminstance")

    @extend_schema(responses=ModelListSerializer)
    @action(detail=True)
    def models(self, request: Request, pk: str) -> Response:
        """The models that the provider offers to this instance's key."""
        return listed_models(self.get_object().connection())

    @extend_schema(request=None, responses=ConnectionTestSerializer)
    @action(detail=True, methods=["post"])
    def test(self, request: Request, pk: str) -> Response:
        """Make one small, metered model call, and say how it went."""
        return Response(checks.test_connection(self.get_object().connection(), self.user))
