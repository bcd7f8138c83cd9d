"""/api/llm/vendor."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from llm_instances.models import LlmInstance
from llm_instances.vendors import vendors
from llm_instances.vendors.base import Vendor
from turing.core.rest.fields import JsonField
from turing.core.rest.serializers import Serializer
from turing.core.rest.views import ViewSet


def offered() -> dict[str, Vendor]:
    """All but the scripted ones, whose instances only Turing itself makes."""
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
        return Response(VendorSerializer(offered().values(), many=True).data)
