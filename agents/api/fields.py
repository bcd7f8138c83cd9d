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


class NothingYetField(serializers.ListField):
    """The ids of something that this install has none of."""

    child = serializers.UUIDField()

    def __init__(self, what: str) -> None:
        super().__init__(required=False, help_text="Always empty.")
        self.what = what

    def get_attribute(self, instance: Any) -> list[Any]:
        return []

    def to_internal_value(self, data: Any) -> list[Any]:
        if data != []:
            raise serializers.ValidationError(f"Expected []: there is no {self.what} to attach.")
        return []
