"""/api/vendor-account."""

from typing import Any

from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from llm_instances.api.accounts import ProviderAccountSerializer
from llm_instances.billing import jobs
from llm_instances.billing.comparison import Discrepancy, compare
from llm_instances.billing.exports import comparison_csv
from llm_instances.billing.models import VendorAccount
from llm_instances.billing.periods import period
from llm_instances.models import ProviderAccount
from llm_instances.wires.usage_reports import REPORTS
from turing.core import auth
from turing.core.jobs.api import JobStatusField
from turing.core.rest.fields import IdField, IsSetField, ListField
from turing.core.rest.filters import ChoiceFilter, FilterSet
from turing.core.rest.naming import camel
from turing.core.rest.query import Query
from turing.core.rest.serializers import ModelSerializer, Serializer
from turing.core.rest.views import ModelViewSet


class IdTextField(serializers.UUIDField):
    def to_internal_value(self, data: Any) -> Any:
        return str(super().to_internal_value(data))


class VendorAccountSerializer(ModelSerializer[VendorAccount]):
    provider_account_id = IdField(
        ProviderAccount,
        "provider_account",
        required=False,
        help_text="Left out, one is made of vendor, adminKey and url.",
    )
    # The provider account's, which can be set from here too.
    vendor = serializers.ChoiceField(list(REPORTS), source="account.vendor", required=False)
    url = serializers.CharField(source="account.url", required=False, allow_blank=True)
    admin_key = serializers.CharField(source="account.admin_key", required=False, write_only=True)
    admin_key_set = IsSetField("account.admin_key")
    llm_instance_ids = ListField(child=IdTextField(), required=False)
    job = JobStatusField()

    class Meta:
        model = VendorAccount
        fields = [
            *("id", "slug", "title", "provider_account_id", "vendor", "admin_key", "admin_key_set"),
            *("url", "llm_instance_ids", "daily", "job", "created_at", "updated_at"),
        ]

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        """Saves the provider account first. The view's transaction undoes that on a refusal."""
        account = attrs.get("provider_account") or getattr(self.instance, "account", None)
        given = attrs.pop("account", {})
        if not account:
            missing = [camel(name) for name in ("vendor", "admin_key") if name not in given]
            if missing:
                raise serializers.ValidationError(dict.fromkeys(missing, "This field is required."))
            given["title"] = attrs["title"]
        changes = {
            camel(name): value
            for name, value in given.items()
            if name == "admin_key" or value != getattr(account, name, None)
        }
        if changes:
            if account and account.instances.exists():
                auth.require(self.context["request"].user, "llm_instances.change_provideraccount")
            inner = ProviderAccountSerializer(account, changes, partial=True, context=self.context)
            inner.is_valid(raise_exception=True)
            attrs["provider_account"] = inner.save()
        return super().validate(attrs)


class VendorAccountFilter(FilterSet):
    vendor = ChoiceFilter("provider_account__vendor", choices=[(name, name) for name in REPORTS])

    class Meta:
        model = VendorAccount
        fields = ["slug", "title", "daily"]


class PeriodSerializer(Serializer):
    since = serializers.DateField(required=False, help_text="In UTC. Left out, 30 days.")
    until = serializers.DateField(required=False, help_text="Included. Left out, today.")


class AmountsSerializer(Serializer):
    input_tokens = serializers.IntegerField(help_text="Includes cache reads and writes.")
    cached_input_tokens = serializers.IntegerField()
    cache_write_tokens = serializers.IntegerField()
    output_tokens = serializers.IntegerField()
    cost_usd = serializers.FloatField()


class BillLineSerializer(Serializer):
    model = serializers.CharField(help_text="Or the name of a fee.")
    vendor = AmountsSerializer()
    ledger = AmountsSerializer(help_text="Its cost leaves out the unpriced calls.")
    unpriced_calls = serializers.IntegerField()
    outside_tokens = serializers.IntegerField()
    outside_usd = serializers.FloatField(allow_null=True, help_text="Null if unknown.")
    finding = serializers.ChoiceField(Discrepancy.values)


class BillTotalsSerializer(Serializer):
    vendor_usd = serializers.FloatField()
    ledger_usd = serializers.FloatField()
    outside_usd = serializers.FloatField()
    unknown_usd = serializers.FloatField(help_text="Billed on lines that cannot be split.")
    unpriced_calls = serializers.IntegerField()


class BillDaySerializer(Serializer):
    day = serializers.DateField()
    is_partial = serializers.BooleanField(help_text="It was imported before it had ended.")
    totals = BillTotalsSerializer()
    lines = BillLineSerializer(many=True)


class BillComparisonSerializer(Serializer):
    since = serializers.DateField()
    until = serializers.DateField()
    days_not_imported = serializers.IntegerField()
    totals = BillTotalsSerializer()
    days = BillDaySerializer(many=True)


class VendorAccountViewSet(ModelViewSet[VendorAccount]):
    """An organization at OpenAI or Anthropic, whose reports are set against the ledger."""

    queryset = VendorAccount.objects.select_related("job", "provider_account")
    serializer_class = VendorAccountSerializer
    filterset_class = VendorAccountFilter
    permissions = {"start_import": "billing.change_vendoraccount"}

    @extend_schema(request=PeriodSerializer, responses={202: VendorAccountSerializer})
    @action(detail=True, methods=["post"], url_path="import")
    def start_import(self, request: Request, pk: str) -> Response:
        """Import these days. One that was imported before is replaced."""
        account = self.get_object()
        jobs.start(account, period(**self.read(PeriodSerializer)), self.user)
        return Response(self.get_serializer(account).data, status=202)

    @Query(PeriodSerializer)
    @extend_schema(responses=BillComparisonSerializer)
    @action(detail=True)
    def comparison(self, request: Request, pk: str) -> Response:
        """The imported days beside the ledger, the newest first."""
        found = compare(self.get_object(), period(**self.query))
        return Response(BillComparisonSerializer(found).data)

    @Query(PeriodSerializer)
    @extend_schema(responses={(200, "text/csv"): OpenApiTypes.STR})
    @action(detail=True)
    def export(self, request: Request, pk: str) -> StreamingHttpResponse:
        """The comparison as CSV."""
        account, days = self.get_object(), period(**self.query)
        return comparison_csv(account, compare(account, days))
