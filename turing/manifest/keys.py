"""Gateway keys in a file: service keys whose values come from the environment."""

from typing import Any

from rest_framework import serializers
from rest_framework.validators import UniqueValidator

from turing.gateway.api import KeySerializer
from turing.gateway.models import Key
from turing.manifest.budgets import DollarsField


class ValueField(serializers.CharField):
    def get_attribute(self, instance: Key) -> str:
        """All that is stored of it. A file never shows this."""
        return instance.digest


class FileKeySerializer(KeySerializer):
    slug = serializers.SlugField(max_length=100, validators=[UniqueValidator(Key.objects.all())])
    key = ValueField(source="value", write_only=True)
    service = serializers.BooleanField(source="is_service", read_only=True)
    budget_usd = DollarsField(20, 10, min_value=0, allow_null=True, required=False)

    class Meta(KeySerializer.Meta):
        fields = ["slug", *KeySerializer.Meta.fields]

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        return super().validate(attrs | {"is_service": True})
