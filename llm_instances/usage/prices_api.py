"""/api/prices."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from llm_instances.usage import price_refresh
from llm_instances.usage.models import PriceList
from turing.core.rest.serializers import Serializer
from turing.core.rest.views import ViewSet


class PriceSourceSerializer(Serializer):
    url = serializers.CharField(help_text=f"The public list is at {price_refresh.PUBLIC_URL}.")
    daily = serializers.BooleanField(default=False)


class PriceListSerializer(PriceSourceSerializer):
    fetched_at = serializers.DateTimeField()
    model_count = serializers.IntegerField()
    digest = serializers.CharField(help_text="The download's SHA-256.")


class PricesInUseSerializer(Serializer):
    download = PriceListSerializer(allow_null=True, help_text="Null: the release's own list.")


class PricesViewSet(ViewSet[PriceList]):
    """The list that prices calls."""

    queryset = PriceList.objects.defer("data")
    pagination_class = None
    filter_backends = ()
    permissions = dict.fromkeys(("refresh", "reset"), "usage.change_pricelist")

    @extend_schema(responses=PricesInUseSerializer)
    @action(detail=False)
    def current(self, request: Request) -> Response:
        """Which list is in use."""
        return self._in_use()

    @extend_schema(request=PriceSourceSerializer, responses=PricesInUseSerializer)
    @action(["post"], detail=False)
    def refresh(self, request: Request) -> Response:
        """Download a list and use it. One that cannot be used changes nothing."""
        price_refresh.download(**self.read(PriceSourceSerializer)).save()
        return self._in_use()

    @extend_schema(request=None, responses=PricesInUseSerializer)
    @action(["post"], detail=False)
    def reset(self, request: Request) -> Response:
        """Go back to the release's own list, and end any daily refresh."""
        PriceList.objects.all().delete()
        return self._in_use()

    def _in_use(self) -> Response:
        return Response(PricesInUseSerializer({"download": self.get_queryset().first()}).data)
