"""Select widgets that stay quick with thousands of choices."""

from collections.abc import Container, Iterable, Iterator
from html import escape
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.forms.models import ModelChoiceIterator
from django.utils.safestring import SafeString, mark_safe
from unfold.widgets import (
    UnfoldAdminSelect2MultipleWidget,
    UnfoldAdminSelect2Widget,
    UnfoldAdminSelectWidget,
)


def titles(rows: QuerySet[Any]) -> list[tuple[str, str]]:
    """Ids and what people call them, without making an object of each row."""
    field = getattr(rows.model, "USERNAME_FIELD", "title")
    return [(str(pk), title) for pk, title in rows.order_by(field).values_list("pk", field)]


def options(choices: Iterable[tuple[Any, Any]], chosen: Container[str]) -> SafeString:
    """Render `<option>` tags. Django's template for each option takes fifty times as long."""
    return mark_safe("".join(_options(choices, chosen)))


def _options(choices: Iterable[tuple[Any, Any]], chosen: Container[str]) -> Iterator[str]:
    for value, label in choices:
        text = str(value)
        if isinstance(label, list | tuple):
            yield f'<optgroup label="{escape(text)}">{options(label, chosen)}</optgroup>'
        else:
            selected = " selected" * (text in chosen)
            yield f'<option value="{escape(text)}"{selected}>{escape(str(label))}</option>'


class FastSelect(forms.Select):
    """Renders the `<select>` with its usual template, and the options with `options`."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # On a page with a real autocomplete, Django's script would take over a menu of this
        # class, and ask the server for options that the page already holds.
        classes = self.attrs.get("class", "").split()
        self.attrs["class"] = " ".join(name for name in classes if name != "admin-autocomplete")

    def optgroups(self, *args: Any, **kwargs: Any) -> list[Any]:
        return []

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        start, end = super().render(name, value, attrs, renderer).split("</select>")
        chosen = set(self.format_value(value))
        return mark_safe(f"{start}{options(self.choices, chosen)}</select>{end}")


class PlainSelect(FastSelect, UnfoldAdminSelectWidget):
    """A menu that needs no script."""


class SearchSelect(FastSelect, UnfoldAdminSelect2Widget):
    """A menu with a search box."""


class SearchSelectMultiple(FastSelect, UnfoldAdminSelect2MultipleWidget):
    """A menu with a search box, for several choices."""


class _TitleIterator(ModelChoiceIterator):
    def __iter__(self) -> Iterator[Any]:
        if self.field.empty_label is not None:
            yield "", self.field.empty_label
        yield from self.queryset.values_list("pk", "title")


class TitledChoiceField(forms.ModelChoiceField[Any]):
    """A `ModelChoiceField` that lists ids and titles, and loads only the chosen row."""

    widget = PlainSelect
    iterator = _TitleIterator
