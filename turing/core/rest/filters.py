"""Filters are declared in snake_case and speak camelCase."""

from typing import Any

from django import forms
from django.db import models
from django_filters import rest_framework as filters
from rest_framework.request import Request

from turing.core.problems import invalid
from turing.core.rest.naming import camel, meant


class _TrueOrFalse(forms.Field):
    def to_python(self, value: Any) -> bool | None:
        if value and value.lower() not in ("true", "false", "1", "0"):
            raise forms.ValidationError("Expected true or false.")
        return value.lower() in ("true", "1") if value else None


class BooleanFilter(filters.BooleanFilter):
    """django-filter's own takes a word that it does not know for no filter at all."""

    field_class = _TrueOrFalse

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, widget=forms.TextInput, **kwargs)


class FilterSet(filters.FilterSet):
    FILTER_DEFAULTS = filters.FilterSet.FILTER_DEFAULTS | {
        models.BooleanField: {"filter_class": BooleanFilter}
    }

    @classmethod
    def get_filters(cls) -> dict[str, Any]:
        return {camel(name): found for name, found in super().get_filters().items()}


class FilterBackend(filters.DjangoFilterBackend):
    filterset_base = FilterSet

    def filter_queryset(self, request: Request, queryset: Any, view: Any) -> Any:
        if not request.query_params:
            return queryset
        if filterset := self.get_filterset_class(view, queryset):
            refuse_misspelt(request, *filterset.base_filters)
        return super().filter_queryset(request, queryset, view)


def refuse_misspelt(request: Request, *known: str) -> None:
    """A filter that is ignored would give a wrong answer that looks right."""
    for name in request.query_params:
        if name not in known and (hint := meant(name, known)):
            raise invalid({name: [f"There is no such parameter. Did you mean {hint}?"]})
