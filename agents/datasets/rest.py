"""What the REST views of datasets, batches and evals have in common."""

from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers

from agents.datasets.downloads import FORMATS
from agents.datasets.reading.delimited import SEPARATORS
from turing.core.rest.serializers import Serializer
from turing.core.visibility import visible


class LowerCaseChoiceField(serializers.ChoiceField):
    def to_internal_value(self, data: Any) -> Any:
        marks = {mark: name for name, mark in SEPARATORS.items() if name in self.choices}
        text = marks.get(str(data), str(data).strip().lower())
        if text and text not in self.choices:
            raise serializers.ValidationError(f"Expected one of: {', '.join(self.choices)}.")
        return text


class ExportSerializer(Serializer):
    format = LowerCaseChoiceField(FORMATS, default="csv")


export_schema = extend_schema(
    parameters=[ExportSerializer], responses={(200, "*/*"): OpenApiTypes.BINARY}
)


class OnlyVisible:
    """Before a viewset among the bases, it hides private datasets and what was run over them."""

    def get_queryset(self: Any) -> Any:
        rows = super().get_queryset()  # type: ignore[misc]
        return rows if getattr(self, "swagger_fake_view", False) else visible(rows, self.user)
