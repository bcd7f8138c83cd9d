"""The query parameters that each action takes. Ignoring any other would give a wrong answer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from drf_spectacular.utils import extend_schema
from rest_framework import serializers

from turing.core.rest.filters import FilterBackend
from turing.core.rest.naming import refuse_unknown
from turing.core.rest.serializers import Serializer

F = TypeVar("F", bound=Callable[..., Any])


class PageQuery(Serializer):
    page = serializers.RegexField(
        r"^(0*[1-9][0-9]{0,17}|last)$",
        required=False,
        error_messages={"invalid": "Expected a number from 1, or last."},
    )
    page_size = serializers.IntegerField(min_value=1, required=False)


@dataclass(frozen=True)
class Query:
    """As a decorator, declares what an action takes: its own parameters, filters and paging.

    Without one, `list` takes the view's filters and paging, and any other action takes nothing.
    """

    serializer: type[Serializer] | None = None
    filters: bool = False
    paged: bool = False

    def __call__(self, action: F) -> F:
        action.query = self  # type: ignore[attr-defined]
        own = [self.serializer] if self.serializer else []
        return extend_schema(parameters=own, filters=self.filters)(action)

    @classmethod
    def of(cls, view: Any) -> "Query":
        lists = view.action == "list"
        usual = cls(filters=lists, paged=lists and view.pagination_class is not None)
        return getattr(getattr(view, view.action), "query", usual)

    def names(self, view: Any) -> list[str]:
        names = list(self.serializer().fields) if self.serializer else []
        if self.filters:
            declared = FilterBackend().get_filterset_class(view, view.queryset)  # type: ignore[no-untyped-call]
            names += declared.base_filters if declared else ()
        return names + list(PageQuery().fields) * self.paged

    def read(self, view: Any) -> Any:
        """Check the whole query, and return the action's own parameters."""
        sent = view.request.query_params
        refuse_unknown(sent, self.names(view))
        if self.paged:
            _validated(PageQuery, view.request)
        return _validated(self.serializer, view.request) if self.serializer else {}


def _validated(serializer_class: type[Serializer], request: Any) -> Any:
    known, sent = serializer_class().fields, request.query_params
    data = {name: sent[name] for name in sent if name in known}
    serializer = serializer_class(data=data, context={"request": request})
    serializer.is_valid(raise_exception=True)
    return serializer.validated_data
