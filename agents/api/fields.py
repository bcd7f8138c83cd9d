"""The agent's fields that take more than one spelling."""

from typing import Any

from rest_framework import serializers

from turing.core.rest.fields import ListField


class PicksField(ListField):
    child = serializers.CharField()

    def to_internal_value(self, data: Any) -> list[str]:
        if isinstance(data, str):
            data = [key for key in data.split(",") if key.strip()]
        return list(dict.fromkeys(super().to_internal_value(data)))


class ToolChoiceField(serializers.CharField):
    def to_internal_value(self, data: Any) -> str:
        if isinstance(data, dict):
            data = data.get("name")
        if not (isinstance(data, str) and data.strip()):
            raise serializers.ValidationError("Expected auto, none, required, or a tool's name.")
        return super().to_internal_value(data)
