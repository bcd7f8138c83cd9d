"""Choosing one of thousands of titled rows."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.forms.models import ModelChoiceIterator
from django.utils.safestring import SafeString, mark_safe
from unfold.widgets import UnfoldAdminSelectWidget

from turing.core.admin.widgets import options


class Menu(UnfoldAdminSelectWidget):
    """The theme's frame around quickly drawn options. It needs no script."""

    def optgroups(self, *args: Any, **kwargs: Any) -> list[Any]:
        return []

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        start, end = super().render(name, value, attrs, renderer).split("</select>")
        return mark_safe(f"{start}{options(self.choices, self.format_value(value))}</select>{end}")


class _Titles(ModelChoiceIterator):
    def __iter__(self) -> Iterator[Any]:
        if self.field.empty_label is not None:
            yield "", self.field.empty_label
        yield from self.queryset.values_list("pk", "title")


class TitledChoiceField(forms.ModelChoiceField[Any]):
    """It loads only the row that is chosen."""

    widget = Menu
    iterator = _Titles
