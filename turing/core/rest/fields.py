"""Serializer fields."""

import json
from collections.abc import Callable
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Manager, Model
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.fields import empty

from turing.core.masking import is_mask
from turing.core.nesting import decode
from turing.core.rest.encoding import encode
from turing.core.visibility import visible

MAX_ITEMS = 1000


@extend_schema_field(OpenApiTypes.OBJECT)
class JsonField(serializers.JSONField):
    """An object, which may also arrive as JSON text, or as null if it is empty."""

    def run_validation(self, data: Any = empty) -> Any:
        return super().run_validation({} if data is None and not self.allow_null else data)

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


class SecretsField(JsonField):
    """Secrets by name, for a `SecretField` that holds them as JSON text."""

    def __init__(self, **options: Any) -> None:
        super().__init__(write_only=True, required=False, **options)

    def run_validation(self, data: Any = empty) -> Any:
        if is_mask(data):
            return data
        secrets = super().run_validation(data)
        if any(map(is_mask, secrets.values())):
            raise serializers.ValidationError("It replaces them all, so send each value itself.")
        return json.dumps(secrets) if secrets else ""


class ListField(serializers.ListField):
    def to_internal_value(self, data: Any) -> list[Any]:
        # Before the items are checked, unlike `max_length`.
        if isinstance(data, list) and len(data) > MAX_ITEMS:
            raise serializers.ValidationError(f"Expected at most {MAX_ITEMS} items.")
        return super().to_internal_value(data)

    def run_child_validation(self, data: Any) -> list[Any]:
        # An item's error is filed under the field's own name, not under its index.
        return [self.child.run_validation(item) for item in data]


Among = Callable[[Any, Any], Any] | None


def _caller(field: Any) -> object:
    """None, who sees nothing, if the serializer was not given the request."""
    return getattr(field.context.get("request"), "user", None)


class IdField(serializers.PrimaryKeyRelatedField[Any]):
    """One row of a model, by id. `among` says which the caller may name."""

    def __init__(
        self, model: type[Model], source: str, among: Among = visible, **options: Any
    ) -> None:
        self.among = among
        rows = model._default_manager.all()
        super().__init__(source=source, queryset=rows, pk_field=serializers.UUIDField(), **options)

    def get_queryset(self) -> Any:
        rows: Any = super().get_queryset()
        return self.among(rows, _caller(self)) if self.among else rows


class IdsField(ListField):
    """Rows of a model, by id, in the order given. `among` says which the caller may name."""

    child = serializers.CharField()

    def __init__(self, model: type[Model], among: Among = visible, **options: Any) -> None:
        super().__init__(**options)
        self.model, self.among = model, among

    def to_internal_value(self, data: Any) -> list[Any]:
        meta, ids = self.model._meta, super().to_internal_value(data)
        try:
            keys = [meta.pk.to_python(text) for text in ids]
        except ValidationError as error:
            raise serializers.ValidationError(error.messages) from None
        known = self.model._default_manager.all()
        rows = (self.among(known, _caller(self)) if self.among else known).in_bulk(keys)
        if missing := [key for key in keys if key not in rows]:
            raise serializers.ValidationError(f"There is no {meta.verbose_name} {missing[0]}.")
        return [rows[key] for key in keys]

    def to_representation(self, data: Any) -> list[str]:
        return [str(row.pk) for row in (data.all() if isinstance(data, Manager) else data)]


class AllOrIdsField(IdsField):
    """Some rows, or null for all. It sets the boolean `flag` and the relation `name`."""

    def __init__(self, model: type[Model], flag: str, name: str, **options: Any) -> None:
        super().__init__(model, source="*", required=False, allow_null=True, **options)
        self.flag, self.name = flag, name

    def to_internal_value(self, data: Any) -> Any:
        rows = [] if data is None else super().to_internal_value(data)
        return {self.flag: data is None, self.name: rows}

    def to_representation(self, data: Any) -> Any:
        return None if getattr(data, self.flag) else self.ids(data)

    def ids(self, row: Any) -> list[str]:
        return super().to_representation(getattr(row, self.name))


class IsSetField(serializers.BooleanField):
    """Whether a secret is stored, without showing it."""

    def __init__(self, source: str) -> None:
        super().__init__(source=source, read_only=True)

    def to_representation(self, value: Any) -> bool:
        return bool(value)


class AnyCaseChoiceField(serializers.ChoiceField):
    """A choice among upper-case values, which accepts them in any letter case."""

    def to_internal_value(self, data: Any) -> Any:
        return super().to_internal_value(str(data).upper())
