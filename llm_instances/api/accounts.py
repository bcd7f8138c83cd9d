"""/api/provider-account."""

from django.core.exceptions import ValidationError
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from llm_instances.api.instances import (
    LlmInstanceSerializer,
    ModelListSerializer,
    VendorField,
    listed_models,
)
from llm_instances.models import LlmInstance, ProviderAccount
from llm_instances.vendors import vendors
from turing.core.problems import invalid
from turing.core.rest.fields import IdsField, IsSetField, ListField, SecretsField
from turing.core.rest.filters import ChoiceFilter, FilterSet
from turing.core.rest.serializers import ModelSerializer, Serializer
from turing.core.rest.views import ModelViewSet


class ProviderAccountSerializer(ModelSerializer[ProviderAccount]):
    vendor = VendorField()
    api_key_set = IsSetField("api_key")
    admin_key_set = IsSetField("admin_key")
    headers = SecretsField(help_text="Sent with every call. It replaces them all.")
    header_names = serializers.ListField(
        child=serializers.CharField(), source="header_values", read_only=True
    )
    llm_instance_ids = IdsField(LlmInstance, source="instances", read_only=True)

    class Meta:
        model = ProviderAccount
        fields = [
            *("id", "slug", "title", "vendor", "url", "api_key", "api_key_set"),
            *("provider_options_json", "headers", "header_names", "admin_key", "admin_key_set"),
            *("llm_instance_ids", "created_at", "updated_at"),
        ]


class ModelChoiceSerializer(Serializer):
    models = ListField(child=serializers.CharField(max_length=300), allow_empty=False)


class ProviderAccountFilter(FilterSet):
    vendor = ChoiceFilter(choices=[(name, name) for name in vendors()])

    class Meta:
        model = ProviderAccount
        fields = ["slug", "title"]


class ProviderAccountViewSet(ModelViewSet[ProviderAccount]):
    """A vendor's URL, credential, options and extra headers, which instances share."""

    queryset = ProviderAccount.objects.prefetch_related("instances")
    serializer_class = ProviderAccountSerializer
    filterset_class = ProviderAccountFilter
    permissions = dict.fromkeys(("models", "add_models"), "llm_instances.add_llminstance")

    @extend_schema(responses=ModelListSerializer)
    @action(detail=True)
    def models(self, request: Request, pk: str) -> Response:
        """The models that the provider offers to this account."""
        return listed_models(self.get_object().connection())

    @extend_schema(request=ModelChoiceSerializer, responses={201: LlmInstanceSerializer(many=True)})
    @models.mapping.post
    def add_models(self, request: Request, pk: str) -> Response:
        """Add an instance of each of these models that has none on this account."""
        try:
            added = LlmInstance.add_to(
                self.get_object(), self.read(ModelChoiceSerializer)["models"]
            )
        except ValidationError as error:
            raise invalid({"models": error.messages}) from None
        return Response(LlmInstanceSerializer(added, many=True).data, status=201)
