"""Serializer fields."""

from typing import Any

from django.core.exceptions import ValidationError
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from turing.core.rest.formats import decode, encode


@extend_schema_field(OpenApiTypes.OBJECT)
class JsonField(serializers.JSONField):
    """An object, which may also arrive as JSON text."""

    def to_internal_value(self, data: Any) -> Any:
        try:
            value = decode(data.strip() or "{}") if isinstance(data, str) else data
        except ValueError as error:
            raise serializers.ValidationError(f"This is not valid JSON: {error}") from None
        if not isinstance(value, dict):
            raise serializers.ValidationError("Expected a JSON object.")
        # PostgreSQL cannot store it.
        if rb"\u0000" in encode(value).replace(rb"\\", b""):
            raise serializers.ValidationError("Null characters are not allowed.")
        return value


class IdField(serializers.PrimaryKeyRelatedField[Any]):
    def to_internal_value(self, data: Any) -> Any:
        rows = self.get_queryset()
        try:
            return rows.get(pk=str(data))
        except (rows.model.DoesNotExist, ValidationError, ValueError):
            message = f"There is no {rows.model._meta.verbose_name} with the id {data!s:.50}."
            raise serializers.ValidationError(message) from None


class IsSetField(serializers.BooleanField):
    """Whether a secret is stored, without showing it."""

    def __init__(self, source: str) -> None:
        super().__init__(source=source, read_only=True)

    def to_representation(self, value: Any) -> bool:
        return bool(value)
